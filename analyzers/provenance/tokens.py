"""Code as tokens that survive a formatter.

Python and C are read by the same rules, and strings are read as code, so a stretch of a `.cu`
file gives the same tokens when it stands in a Python string. Comments, docstrings, quotes,
commas, braces and grouping brackets are dropped.
"""

import keyword
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirror.analyzers.provenance.text import plain

Hashes = NDArray[np.uint32]
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]

# An escaped line break ends a comment in embedded source, but starts no new line of the file.
_ESCAPE = re.compile(rb"\\(?<!\\\\)\\*+[nt]")
_DOCSTRING = rb"""[rRuU]?(?:\"\"\".*?\"\"\"|'''.*?''')"""
_OPENING_PROSE = re.compile(rb"(?:\s|#[^\n]*+)*+" + _DOCSTRING, re.DOTALL)
_PROSE = re.compile(
    rb"#[^\n\v]*"
    # Straight after an operand, `//` is Python's division.
    rb"|/(?<![\w)\]]/)(?<![\w)\]] /)/[^\n\v]*"
    rb"""|/\*(?![."']).*?\*/"""
    rb"|: *+\n\s++(?<=[ \t])" + _DOCSTRING,
    re.DOTALL,
)
C_KEYWORDS = (
    "auto bool case char const constexpr default do double enum extern float inline int long"
    " namespace sizeof static struct switch template typedef typename unsigned using void volatile"
)
_IS_WORD = np.array([bytes([b]).isalnum() or b == ord("_") or b > 127 for b in range(256)])
_IS_SIGN = np.array([b in b".=+-*/%<>&|^~!?:[]@(" for b in range(256)])


@dataclass(frozen=True)
class Tokens:
    #: A hash of each token's text.
    ids: Hashes
    #: Whether it is a name that an author chose.
    is_name: Mask
    lines: Indexes

    def __len__(self) -> int:
        return len(self.ids)


def tokenize(source: bytes) -> Tokens:
    """Any bytes are accepted, in linear time."""
    data = np.frombuffer(b" %b " % _without_prose(plain(source)), np.uint8)
    starts, ids = _split(data)
    first = data.take(starts)
    is_keyword = _KEYWORDS.take(ids & (len(_KEYWORDS) - 1)) == ids
    is_name = _IS_WORD.take(first) & (first > ord("9")) & ~is_keyword
    # A formatter adds and removes brackets, but never those of a call.
    kept = first != ord("(")
    kept[1:] |= is_name[:-1] & _follows_word(data, starts[1:])
    starts = starts[kept]
    line_ends = np.searchsorted(starts, np.flatnonzero(data == ord("\n")))
    per_line = np.diff(line_ends, prepend=0, append=len(starts))
    lines = np.repeat(np.arange(1, len(per_line) + 1), per_line)
    return Tokens(ids[kept], is_name[kept], lines)


def mix(values: Hashes) -> Hashes:
    """Spread each value's bits over the whole word."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        values = (values ^ (values >> np.uint32(shift))) * np.uint32(factor)
    return values ^ (values >> np.uint32(16))


def _without_prose(text: bytes) -> bytes:
    if opening := _OPENING_PROSE.match(text):
        text = _line_breaks(opening) + text[opening.end() :]
    # Each `/*` that is never closed would cost a search to the end.
    closed, mark, rest = _ESCAPE.sub(b"\v", text).rpartition(b"*/")
    return _PROSE.sub(_line_breaks, closed + mark + rest.replace(b"/*", b"/ *"))


def _line_breaks(prose: re.Match[bytes]) -> bytes:
    return (b":" if prose[0].startswith(b":") else b" ") + b"\n" * prose[0].count(b"\n")


def _follows_word(data: NDArray[np.uint8], starts: Indexes) -> Mask:
    before, earlier = data.take(starts - 1), data.take(starts - 2)
    return np.asarray(_IS_WORD.take(before) | ((before == ord(" ")) & _IS_WORD.take(earlier)))


def _split(data: NDArray[np.uint8]) -> tuple[Indexes, Hashes]:
    """Where each word or sign starts, and its hash. `data` begins with a space."""
    is_word = _IS_WORD.take(data)
    places = np.flatnonzero(is_word | _IS_SIGN.take(data))
    opens = np.flatnonzero(~(is_word.take(places) & is_word.take(places - 1)))
    offsets = np.arange(len(places)) - np.repeat(opens, np.diff(opens, append=len(places)))
    parts = mix(offsets.astype(np.uint32) << np.uint32(8) | data.take(places))
    return places[opens], np.add.reduceat(parts, opens, dtype=np.uint32)


def _keyword_table() -> Hashes:
    """Each keyword's hash, at the place that its low bits give, so that a look-up is one step."""
    _, ids = _split(np.frombuffer(f" {' '.join(keyword.kwlist)} {C_KEYWORDS}".encode(), np.uint8))
    size = 2**10
    while len(np.unique(ids % size)) < len(np.unique(ids)):
        size *= 2
    table = ~np.arange(size, dtype=np.uint32)  # No hash that leads to a place equals this.
    table[ids % size] = ids
    return table


_KEYWORDS = _keyword_table()
