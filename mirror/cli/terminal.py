"""Terminal output. Text from a submission is never interpreted as markup or as escape codes."""

import sys
from collections.abc import Iterable, Sequence
from itertools import islice

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from mirror.output.text import safe

#: Styles for evidence levels, outcomes, licence statuses, decisions, numbers and keys.
_STYLES = {
    **dict.fromkeys(("reproduced", "replicated", "concluded", "curated", "allowed"), "green"),
    "checked": "cyan",
    **{"accepted": "green", "unfinished": "yellow", "failed": "red", "disqualified": "red"},
    **dict.fromkeys(("slower", "review", "partial", "restricted", "not-run"), "yellow"),
    **dict.fromkeys(("wrong", "suspect", "crashed", "timeout", "conflict", "disputed"), "red"),
    **dict.fromkeys(("traced", "trusted"), "green"),
    "confirmed": "cyan",
    **dict.fromkeys(("not traced", "untrusted"), "yellow"),
    **dict.fromkeys(("denied", "contradicted", "revoked"), "red"),
}
_UNWRAPPED = 1_000_000
_ROWS_AT_ONCE = 500
_WIDEST_PADDING = 60


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # rich would exit with 1, which here means that something was found.
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup, and wraps lines only on a terminal."""
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _UNWRAPPED
    return _Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def text(value: object, style: str = "") -> Text:
    """Any value, safe to print. None is a dash, and a `Text` keeps its style."""
    if isinstance(value, Text):
        return value
    return Text("-", "dim") if value is None else Text(safe(str(value)), style)


def badge(word: str) -> Text:
    """An evidence level, an outcome or a status, in its colour."""
    return text(word, _STYLES.get(word, ""))


def evidence_badge(level: str, disputed: bool, failures: Sequence[str | None] = ()) -> Text:
    doubts = [badge("disputed")] * disputed + [text(label, "red") for label in failures if label]
    return Text(", ").join([badge(level), *doubts])


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], indent: int = 0) -> int:
    """Print aligned rows as they come, and return how many. With no rows, nothing is printed.

    A rich `Table` holds every row in memory, and cuts or folds an id to make it fit.
    """
    output, remaining, total = console(), iter(rows), 0
    widths = [0] * len(headers)
    while page := [list(map(text, row)) for row in islice(remaining, _ROWS_AT_ONCE)]:
        heading = [] if total or not any(headers) else [[text(name, "bold") for name in headers]]
        total += len(page)
        for row in (*heading, *page):
            lengths = (min(cell_len(cell.plain), _WIDEST_PADDING) for cell in row)
            widths = [max(pair) for pair in zip(widths, lengths, strict=True)]
        lines = (_line(row, widths, indent) for row in (*heading, *page))
        output.print(Text("\n").join(lines), soft_wrap=True)
    return total


def print_section(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """An indented table under a heading. With no rows, the heading is left out too."""
    if listed := list(rows):
        print_heading(title)
        print_table(headers, listed, indent=2)


def print_paragraph(paragraph: Text | str, indent: int = 0) -> None:
    """Print prose, wrapped to the terminal with every line indented."""
    output = console()
    for line in text(paragraph).wrap(output, max(output.width - indent, 20)):
        line.rstrip()
        output.print(Text(" " * indent) + line, soft_wrap=True)


def print_heading(title: str) -> None:
    console().print(Text("\n") + text(title, "bold"), soft_wrap=True)


def print_facts(facts: Iterable[tuple[str, object]]) -> None:
    print_table(("", ""), ((Text(name, "dim"), value) for name, value in facts), indent=2)


def _line(row: Sequence[Text], widths: Sequence[int], indent: int) -> Text:
    line = Text(" " * indent)
    for cell, width in zip(row, widths, strict=True):
        line.append_text(cell).append(" " * max(width - cell_len(cell.plain), 0) + "  ")
    line.rstrip()
    return line
