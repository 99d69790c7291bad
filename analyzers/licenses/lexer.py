"""Split a source into code, comments and strings, as Python or as one of the C family.

`tokenize` gives up on a broken file and treats f-strings differently in each Python version.
This reads any text, in linear time; a string that is never closed ends where its line does.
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
_SHORT_STRINGS = {
    quote: re.compile(rf"{quote}((?:[^\\\n{quote}]++|\\.?)*+).?", re.DOTALL) for quote in "\"'"
}
_DIRECTIVES = "include|define|undef|if|ifn?def|elif|else|endif|pragma|error|warning|line|import"
_C_COMMENT = rf"/\*.*?(?:\*/|\Z)|//(?:\\\n|[^\n])*+|(?<![^\n])#(?![ \t]*(?:{_DIRECTIVES})\b)[^\n]*"
_C_TOKEN = re.compile(
    rf"(?P<comment>(?:{_C_COMMENT})(?:\s*+(?:{_C_COMMENT}))*+)"
    r'|R"(?P<delimiter>\w{0,16})\((?P<raw>.*?)(?:\)(?P=delimiter)"|\Z)'
    r'|"(?P<string>(?:\\.|[^"\\\n])*+)"?'
    # These two stay in the code, and their quotes open no string.
    r"""|'(?:\\.|[^'\\\n])'|#[ \t]*include[ \t]*"[^"\n]*\"""",
    re.DOTALL,
)
_INCLUDE_GUARD = re.compile(r"^#(?:pragma once|ifndef \w+|define \w+)[ \t]*$", re.MULTILINE)
# None of these is valid Python.
_OPENS_AS_C = re.compile(r"\s*/[/*]")
_ONLY_IN_C = re.compile(r"/\*|;\s*+(?:\}|//)|\)\s*+\{|__global__ ")
_ONLY_IN_PYTHON = re.compile(r"^(?:import \w|from \S+ import |def \w)", re.MULTILINE)


def tokens(text: str) -> list[Token]:
    """Code alternates with the other kinds, and comes first and last.

    The text tells the language, since a row has no file name and a name can mislead.
    """
    as_python = list(_python_tokens(text))
    code = "".join(token.text for token in as_python[::2])
    is_c = _OPENS_AS_C.match(code) or (not _ONLY_IN_PYTHON.search(code) and _ONLY_IN_C.search(code))
    return list(_c_tokens(text)) if is_c else as_python


def _c_tokens(text: str) -> Iterator[Token]:
    position, line = 0, 1
    for match in _C_TOKEN.finditer(text):
        if match.lastgroup is None:
            continue
        # A header may stand inside the guard, and is no less the file's.
        yield Token(TokenKind.CODE, _INCLUDE_GUARD.sub("", text[position : match.start()]), line)
        line += text.count("\n", position, match.start())
        kind = TokenKind.COMMENT if match.lastgroup == "comment" else TokenKind.STRING
        yield Token(kind, match[match.lastgroup], line)
        position, line = match.end(), line + match[0].count("\n")
    yield Token(TokenKind.CODE, text[position:], line)


def _python_tokens(text: str) -> Iterator[Token]:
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
    quote = text[start] * 3
    if not text.startswith(quote, start) and (short := _SHORT_STRINGS[quote[0]].match(text, start)):
        return short[1], short.end()
    position = start + 3
    while (end := text.find(quote, position)) >= 0:
        before = text[position:end]
        if (len(before) - len(before.rstrip("\\"))) % 2 == 0:
            return text[start + 3 : end], end + 3
        position = end + 1
    return text[start + 3 :], len(text)
