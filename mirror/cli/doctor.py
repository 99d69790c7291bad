"""`mirror doctor`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import click

from mirror.cli.formats import write_json
from mirror.cli.options import format_option, home_option
from mirror.cli.terminal import print_paragraph, print_table, text
from mirror.results import BoardCheck, Check


@click.command()
@format_option
@home_option
def doctor(output_format: str) -> None:
    """Check what this machine can verify, and say how to get what is missing.

    \b
    Examples:
      mirror doctor
      mirror doctor --format json | jq -r .best_evidence
      mirror doctor --format json | jq '.by_board[] | select(.board == "eigh")'
    """
    from mirror.verify.doctor import diagnose

    diagnosis = diagnose()
    if output_format == "json":
        write_json(diagnosis)
        return
    print_table(("", "", ""), _rows(diagnosis.checks))
    click.echo()
    _print_boards(diagnosis.by_board)
    click.echo()
    print_paragraph(text(diagnosis.summary, "bold"))


def _rows(checks: Sequence[Check]) -> Iterator[tuple[object, ...]]:
    for remedy, alike in groupby(checks, key=lambda check: check.remedy):
        for check in (listed := list(alike)):
            yield (
                text("yes", "green") if check.ok else text("no", "yellow"),
                check.name,
                check.detail,
            )
        if remedy:
            yield "", "", text(f"To get {'these' if listed[1:] else 'it'}, {remedy}.", "dim")


def _print_boards(boards: Iterable[BoardCheck]) -> None:
    """Those that lack the same things go together."""
    alike: dict[str, list[BoardCheck]] = defaultdict(list)
    for board in sorted(boards, key=lambda board: (not board.runnable, len(board.missing))):
        alike[_heading(board)].append(board)
    for heading, group in alike.items():
        print_paragraph(text(heading, "yellow" if group[0].missing else "green"))
        print_paragraph(", ".join(board.board for board in group), indent=2)


def _heading(board: BoardCheck) -> str:
    optional = ", ".join(check.name for check in board.missing if check not in board.blocking)
    if board.runnable:
        return f"Can run, but some kernels need {optional}:" if optional else "Ready:"
    if not board.blocking[0].remedy:
        return f"Cannot run, as {board.blocking[0].detail}:"
    needed = " and ".join(check.name for check in board.blocking)
    also = f". Some kernels also need {optional}" if optional else ""
    return f"Cannot run without {needed}{also}:"
