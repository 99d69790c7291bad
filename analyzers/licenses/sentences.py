"""Cut prose into sentences. Headers often end one with a line break and no full stop."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Sentence(NamedTuple):
    text: str
    #: Indexes of its first and last line.
    first: int
    last: int


_FULL_STOP = re.compile(r"(?<=[.!?])(?<!\bv\.) (?=[^a-z])")
_UNFINISHED = re.compile(
    r"(?:,|\b(?:an?|the|or|and|of|in|to|by|for|from|is|are|was|be|not|no|never|longer|under"
    r"|either|which|see|this|gnu|licen[cs]e:))\Z",
    re.IGNORECASE,
)
_CONTINUES = re.compile(r"(?!http)[a-z(<]|\d\.\d|(?:LICEN[CS]E|Licen[cs]e|Version|Public)\b(?!:)")


def sentences(lines: Sequence[str]) -> Iterator[Sentence]:
    pieces: list[str] = []
    first = last = 0
    for index, line in enumerate(lines):
        for position, piece in enumerate(_FULL_STOP.split(line)):
            if pieces and (position > 0 or not _runs_on(pieces[-1], piece)):
                yield Sentence(" ".join(pieces), first, last)
                pieces = []
            if piece:
                first, last = (first if pieces else index), index
                pieces.append(piece)
    if pieces:
        yield Sentence(" ".join(pieces), first, last)


def _runs_on(previous: str, line: str) -> bool:
    if not line or previous.endswith((".", "!", "?")):
        return False
    return bool(_CONTINUES.match(line) or _UNFINISHED.search(previous[-12:]))
