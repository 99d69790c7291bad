"""The options and exit codes that the commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from mirror.api import Mirror

EXIT_FOUND = 1
EXIT_USAGE = 2
EXIT_CANNOT_RUN = 3

Command = Callable[..., Any]

#: Each value of `--format` for SPDX, with the API's name for it.
SPDX_FORMATS = {"spdx-json": "json", "spdx-tag-value": "tag-value"}

_LIST_FORMATS = ("table", "json", "jsonl", "csv")
_HOME = "mirror.home"


def open_mirror() -> "Mirror":
    """The chosen store. It is closed when the command ends."""
    from mirror.api import Mirror

    context = click.get_current_context()
    return context.with_resource(Mirror(context.meta.get(_HOME)))


def _format_option(*formats: str) -> Callable[[Command], Command]:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats),
        default="table",
        show_default=True,
        help="The output format.",
    )


def _remember_home(context: click.Context, _: click.Parameter, home: str | None) -> None:
    if home is not None:
        context.meta[_HOME] = home


#: For `open_mirror`. A `--home` after the subcommand overrides one before it.
home_option = click.option(
    "--home",
    metavar="FOLDER",
    type=click.Path(file_okay=False),
    expose_value=False,
    callback=_remember_home,
    help="The store's folder.  [default: $MIRROR_HOME, else ./.mirror]",
)
format_option = _format_option("table", "json")
list_format_option = _format_option(*_LIST_FORMATS)
audit_format_option = _format_option(*_LIST_FORMATS, *SPDX_FORMATS)


def read_columns(mappings: tuple[str, ...]) -> dict[str, str]:
    """The values of `--column`."""
    if not all("=" in mapping for mapping in mappings):
        raise click.UsageError("--column takes OURS=THEIRS, as in code=source_b64.")
    return dict(mapping.split("=", 1) for mapping in mappings)
