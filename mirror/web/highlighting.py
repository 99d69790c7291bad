"""A source as numbered lines of HTML, within limits on size and time."""

import io
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup, escape

from mirror.output.text import safe
from mirror.web.tokens import tokens

MOST_LINES = 10_000
MOST_CHARACTERS = 1_000_000
LONGEST_LINE = 2_000
# Some of Pygments' patterns take quadratic time. The size bounds one match, and the clock the rest.
_MOST_COLOURED = 200_000
_MOST_SECONDS = 1.0
_MOST_SPELLED = 40
_SPELLED = Markup('<span class="spelled">%s</span>')


class SourceLine(NamedTuple):
    number: int
    html: Markup


@dataclass(frozen=True)
class NumberedSource:
    lines: tuple[SourceLine, ...]
    #: How many lines the source has.
    total: int


def source_lines(source: bytes) -> list[str]:
    """Split as Python and the analyzers split it: at LF, CRLF and CR, and at nothing else."""
    with io.TextIOWrapper(io.BytesIO(source), encoding="utf-8-sig", errors="replace") as text:
        return [line.removesuffix("\n") for line in text]


def listing(source: bytes, cited: Collection[int] = (), *, is_code: bool = True) -> NumberedSource:
    """The source as far as the bounds allow, and after that only the `cited` lines."""
    lines = source_lines(source)
    shown = _fitting(lines[:MOST_LINES], MOST_CHARACTERS)
    later = sorted({number for number in cited if shown < number <= len(lines)})
    numbers = [*range(1, shown + 1), *later]
    found = (
        excerpt(lines, numbers)
        if is_code
        else [SourceLine(n, plain(lines[n - 1])) for n in numbers]
    )
    return NumberedSource(tuple(found), len(lines))


def excerpt(lines: Sequence[str], numbers: Sequence[int]) -> list[SourceLine]:
    """These lines, counted from 1. Colouring starts at the top, as a string may open anywhere."""
    head = lines[: min(max(numbers, default=0), MOST_LINES)]
    coloured = list(_coloured(head[: _fitting(head, _MOST_COLOURED)]))
    return [
        SourceLine(
            number,
            coloured[number - 1]
            if number <= len(coloured) and len(lines[number - 1]) <= LONGEST_LINE
            else plain(lines[number - 1]),
        )
        for number in numbers
        if 1 <= number <= len(lines)
    ]


def plain(line: str) -> Markup:
    """One line without colours, clipped if it is very long."""
    html = spelled(line[:LONGEST_LINE])
    if (rest := len(line) - LONGEST_LINE) > 0:
        html += Markup('<span class="clipped">… {:,} more characters</span>').format(rest)
    return html


def spelled(text: str) -> Markup:
    """Invisible characters are marked, to tell them from a backslash that the author typed."""
    shown = safe(text, keep="\t")
    if shown == text:
        return escape(text)
    # Binary data would take a mark for every other character.
    if len(shown) - len(text) > _MOST_SPELLED:
        return _SPELLED % shown
    runs = groupby(text, lambda character: safe(character, keep="\t") == character)
    return Markup().join(
        "".join(run) if is_visible else _SPELLED % safe("".join(run)) for is_visible, run in runs
    )


def _fitting(lines: Sequence[str], room: int) -> int:
    """How many of the lines fit into `room` characters."""
    for count, line in enumerate(lines):
        room -= min(len(line), LONGEST_LINE) + 1
        if room < 0:
            return count
    return len(lines)


def _coloured(lines: Sequence[str]) -> Iterator[Markup]:
    """Stops early when its time is up."""
    deadline = time.thread_time() + _MOST_SECONDS
    # A long line keeps its end, which is where a payload's closing quote is.
    half = LONGEST_LINE // 2
    text = "".join(f"{line[:half]}{line[half:][-half:]}\n" for line in lines)
    pieces: list[tuple[str, str]] = []
    for style, token in tokens(text, lambda: time.thread_time() > deadline):
        *ended, rest = token.split("\n")
        for piece in ended:
            yield _html([*pieces, (style, piece)])
            pieces = []
        pieces.append((style, rest))


def _html(pieces: Sequence[tuple[str, str]]) -> Markup:
    runs = (
        (style, spelled("".join(text for _, text in run)))
        for style, run in groupby(pieces, lambda piece: piece[0])
    )
    return Markup(
        "".join(f'<span class="{style}">{html}</span>' if style else html for style, html in runs)
    )
