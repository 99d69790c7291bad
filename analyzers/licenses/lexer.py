"""Split Python text into code, comments and strings.

`tokenize` gives up on a broken file and treats f-strings differently in each Python version.
This reads any text, in linear time; a string that is never closed ends where Python would stop.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


class TokenKind(Enum):
    CODE = auto()
    #: A run of comments, with the blank lines between them: licence texts have paragraphs.
    COMMENT = auto()
    STRING = auto()


class Token(NamedTuple):
    kind: TokenKind
    #: For a string, what stands between the quotes.
    text: str
    line: int


_OPENING = re.compile(r"""[#"']""")
_COMMENT_END = re.compile(r"\n[^\S\n]*[^\s#]")
_STRING_END = {
    '"""': re.compile(r'\\.|"""', re.DOTALL),
    "'''": re.compile(r"\\.|'''", re.DOTALL),
    '"': re.compile(r'\\.|["\n]', re.DOTALL),
    "'": re.compile(r"\\.|['\n]", re.DOTALL),
}


def tokens(text: str) -> Iterator[Token]:
    position, line = 0, 1
    while opening := _OPENING.search(text, position):
        start = opening.start()
        yield Token(TokenKind.CODE, text[position:start], line)
        line += text.count("\n", position, start)
        if opening[0] == "#":
            end = _COMMENT_END.search(text, start)
            position = end.start() if end else len(text)
            yield Token(TokenKind.COMMENT, text[start:position], line)
        else:
            body, position = _read_string(text, start)
            yield Token(TokenKind.STRING, body, line)
        line += text.count("\n", start, position)
    yield Token(TokenKind.CODE, text[position:], line)


def _read_string(text: str, start: int) -> tuple[str, int]:
    """The body of the string that opens at `start`, and the position after it."""
    quote = text[start] * (3 if text.startswith(text[start] * 3, start) else 1)
    body_start = start + len(quote)
    for end in _STRING_END[quote].finditer(text, body_start):
        if not end[0].startswith("\\"):
            return text[body_start : end.start()], end.end()
    return text[body_start:], len(text)
