"""The filters that `list`, `audit`, `export` and `verify` share."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from mirror.cli.options import Command, open_mirror
from mirror.compliance.policy import USES
from mirror.output.text import safe
from mirror.query.selection import SORTS, Selection
from mirror.values.evidence import Level
from mirror.values.licenses import LicenseStatus
from mirror.values.techniques import LANGUAGES

_PREFIX = "select_"


def _option(flag: str, field: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(flag, _PREFIX + field, **settings)


def _one(flag: str, field: str, **settings: Any) -> Callable[[Command], Command]:
    """Other filters repeat, so it would mislead to keep only the last of these, as click does."""

    def only(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> object:
        if len(set(given)) > 1:
            raise click.UsageError(f"{flag} takes one value, and was given {len(given)}.")
        return given[0] if given else None

    return _option(flag, field, multiple=True, callback=only, **settings)


def _any_of(flag: str, field: str, names: Iterable[str], meaning: str) -> Callable[..., Command]:
    choices = list(map(str, names))
    said = f"{meaning}: {', '.join(choices)}. Repeat it to allow several."
    return _option(
        flag, field, type=click.Choice(choices), metavar="NAME", multiple=True, help=said
    )


_FILTERS = (
    _one("--board", "board", metavar="NAME", help="Only this board's."),
    _one("--gpu", "gpu", metavar="NAME", help="Reported on this model or fleet, such as H100."),
    _one("--author", "author", metavar="NAME", help="Only this author's."),
    _one(
        "--language",
        "language",
        type=click.Choice(LANGUAGES),
        metavar="NAME",
        help=f"Written in one of: {', '.join(LANGUAGES)}.",
    ),
    _option(
        "--technique",
        "techniques",
        metavar="NAME[=VALUE]",
        multiple=True,
        help="Using this, such as tile-k=32. Repeat it to require several.",
    ),
    _option("--search", "words", metavar="WORD", multiple=True, help="With this in the source."),
    _any_of("--evidence", "evidence", Level, "With this evidence level"),
    _option("--disputed/--not-disputed", "disputed", default=None, help="Contradicted by a run."),
    _any_of("--license-status", "license_status", LicenseStatus, "With this licence status"),
    _option(
        "--best-per-author",
        "best_per_author",
        is_flag=True,
        help="Only each author's fastest that passes in each ranking.",
    ),
    _option("--sort", "sort", type=click.Choice(SORTS), help="Fastest or newest first."),
    _option("--limit", "limit", type=int, metavar="N", help="Only the first N."),
)
_POLICY = _one("--policy", "policy", metavar="permissive|FILE", help="Allowed by these rules.")
_USE = _option(
    "--use",
    "uses",
    type=click.Choice(USES),
    multiple=True,
    help="What --policy must allow.  [default: the policy's]",
)


def filter_options(command: Command) -> Command:
    """Every filter but `--policy` and `--use`, as one `selection`."""

    @wraps(command)
    def with_selection(**arguments: Any) -> Any:
        names = (field.name for field in fields(Selection) if _PREFIX + field.name in arguments)
        filters = {name: arguments.pop(_PREFIX + name) for name in names}
        return command(selection=Selection(**filters), **arguments)

    for option in reversed(_FILTERS):
        option(with_selection)
    return with_selection


def selection_options(command: Command) -> Command:
    """Every filter, as one `selection`."""
    return _POLICY(_USE(filter_options(command)))


def chosen(references: tuple[str, ...], selection: Selection) -> tuple[str | Selection, ...]:
    """What to pass to the API: the ids or the filters."""
    if selection == Selection():
        return references
    if references:
        raise click.UsageError("Give ids or filters, but not both.")
    warn_of_gaps(selection)
    return (selection,)


def warn_of_gaps(selection: Selection) -> None:
    for gap in open_mirror().gaps(selection):
        click.echo(safe(gap), err=True)
