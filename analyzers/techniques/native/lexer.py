"""The tokens of C++ that matter here. What is removed becomes spaces, so offsets always hold."""

import re
from collections.abc import Iterator

STRING = r'"(?:\\.|[^"\\\n])*+"?'
_RAW_STRING = r'R"(?P<fence>\w{0,16})\(.*?(?:\)(?P=fence)"|\Z)'
# A quote after a digit separates thousands.
_CHARACTER = r"'(?<!\d')(?:\\.|[^'\\\n]){1,4}'"
LITERAL = f"{_RAW_STRING}|{STRING}|{_CHARACTER}"

_COMMENT_OR_LITERAL = re.compile(rf"//[^\n]*+|/\*.*?(?:\*/|\Z)|{LITERAL}", re.DOTALL)
_LITERAL = re.compile(LITERAL, re.DOTALL)
_NAME = re.compile(r"\b[A-Za-z_]\w*+(?:::\w++)*+")
_ASSEMBLY = re.compile(
    rf"(?:asm|__asm__)\b(?<!\wasm)[\w\s\\]{{0,40}}+\(((?:{STRING}|[^;\"]){{0,20000}}+)"
)


def without_comments(text: str) -> str:
    return _COMMENT_OR_LITERAL.sub(lambda m: " " * len(m[0]) if m[0][0] == "/" else m[0], text)


def without_literals(text: str) -> str:
    return _LITERAL.sub(lambda match: " " * len(match[0]), text)


def names(code: str) -> set[str]:
    """Identifiers, with any namespace. `code` has no comments or literals."""
    return set(_NAME.findall(code))


def assembly(text: str) -> Iterator[str]:
    """The text of each `asm` statement's strings."""
    for statement in _ASSEMBLY.finditer(text) if "asm" in text else ():
        yield from (match[0] for match in _LITERAL.finditer(statement[1]))
