"""`mirror boards`."""

from dataclasses import fields

import click

from mirror.cli.formats import write_list
from mirror.cli.options import home_option, list_format_option, open_mirror
from mirror.cli.terminal import print_table, text
from mirror.kernels.problems.location import HOW_TO_GET_CHECKOUT, NEEDS_CHECKOUT
from mirror.output.text import count
from mirror.results import BoardSummary

_HEADERS = ("Board", "Title", "Submissions", "With source", "Timing profile", "Runnable")


@click.command()
@click.argument("word", required=False)
@click.option(
    "--all", "everything", is_flag=True, help="Add the boards that mirror knows. Needs no store."
)
@list_format_option
@home_option
def boards(word: str | None, everything: bool, output_format: str) -> None:
    """List the store's boards, and say which can be run.

    WORD must appear in a board's name or title, whatever the case and punctuation. A kernel on a
    runnable board may still need a GPU or a library that this machine lacks.

    \b
    Examples:
      mirror boards
      mirror boards rmsnorm
      mirror boards nvfp4 --all --format json
    """
    found = open_mirror().boards(word, all=everything)
    if output_format != "table":
        write_list(found, output_format, [field.name for field in fields(BoardSummary)])
        return
    print_table(_HEADERS, map(_row, found))
    more = 0 if everything else len(open_mirror().boards(word, all=True)) - len(found)
    advice = f" --all adds {more:,} with no submission." if more else ""
    click.echo(f"{count(len(found), 'board')}.{advice}", err=True)
    if any(board.reason == NEEDS_CHECKOUT for board in found):
        click.echo(f"To get the checkout, {HOW_TO_GET_CHECKOUT} to `mirror verify`.", err=True)


def _row(board: BoardSummary) -> tuple[object, ...]:
    runnable = text("yes", "green") if board.runnable else text(f"no: {board.reason}", "dim")
    counts = f"{board.submissions:,}", f"{board.with_source:,}"
    return board.board, board.title, *counts, board.profile, runnable
