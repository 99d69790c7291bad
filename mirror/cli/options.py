"""The options and exit codes that the commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from mirror.api import Mirror

EXIT_FOUND = 1
EXIT_USAGE = 2
EXIT_CANNOT_RUN = 3

Command = TypeVar("Command", bound=Callable[..., Any])

#: The API's name for each.
SPDX_FORMATS = {"spdx-json": "json", "spdx-tag-value": "tag-value"}

_LIST_FORMATS = ("table", "json", "jsonl", "csv")
_HOME = "mirror.home"


def home_option(command: Command) -> Command:
    """`--home`, for `open_mirror`. After the subcommand it overrides one given before."""
    return click.option(
        "--home",
        metavar="FOLDER",
        type=click.Path(file_okay=False),
        expose_value=False,
        callback=_remember_home,
        help="The store.  [default: $MIRROR_HOME, else ./.mirror]",
    )(command)


def format_option(command: Command) -> Command:
    """`--format`, as `output_format`, for a command that reports one thing."""
    return _with_formats(command, "table", "json")


def list_format_option(command: Command) -> Command:
    """`--format`, as `output_format`, for a command that reports a list."""
    return _with_formats(command, *_LIST_FORMATS)


def audit_format_option(command: Command) -> Command:
    """`--format`, as `output_format`: those of a list, and the keys of `SPDX_FORMATS`."""
    return _with_formats(command, *_LIST_FORMATS, *SPDX_FORMATS)


def open_mirror() -> "Mirror":
    """The chosen store. It is closed when the command ends."""
    from mirror.api import Mirror

    context = click.get_current_context()
    return context.with_resource(Mirror(context.meta.get(_HOME)))


def _with_formats(command: Command, *formats: str) -> Command:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats),
        default="table",
        show_default=True,
        help="How to write the result.",
    )(command)


def _remember_home(context: click.Context, _: click.Parameter, home: str | None) -> None:
    if home is not None:
        context.meta[_HOME] = home
