"""The prose in a source (comments, docstrings, strings), and where each passage stands."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count, islice

from mirror.analyzers.licenses.lexer import Token, TokenKind


class Place(Enum):
    #: Before any code.
    HEADER = auto()
    #: After nothing but imports, or after all the code.
    MARGIN = auto()
    #: Among the code.
    BODY = auto()
    #: In the comments of source that a string holds.
    EMBEDDED = auto()
    #: The value of `__license__`.
    LICENSE_FIELD = auto()
    #: In any other string.
    DATA = auto()


@dataclass(frozen=True)
class Passage:
    place: Place
    #: Lines without comment marks and decoration.
    lines: tuple[str, ...]
    #: The source line of each. An escaped line break makes two lines share a number.
    numbers: tuple[int, ...]


_DECORATION = " \t\f\v#*/=-_~|!;>─━═│║"
_STRING_PREFIXES = "rRbBuUfF"
_PREAMBLE = re.compile(r"^(?:from \S+ import \([^)]*\)?|(?:from|import) .*|__\w+__ *=)", re.M)
_LICENSE_FIELD = re.compile(r"^__licen[cs]e__ *(?:: *str *)?=[\s(]*\Z", re.M)
# Each choice opens with its mark and only then looks back, which lets `re` skip to the next mark.
_FOREIGN_COMMENT = r"/\*.*?(?:\*/|\Z)|/(?<![:/]/)/[^\n]*|#(?<!\S#)(?![a-z])[^\n]*"
_FOREIGN_COMMENTS = re.compile(rf"(?:{_FOREIGN_COMMENT})(?:\s*(?:{_FOREIGN_COMMENT}))*+", re.DOTALL)
_FOREIGN_CODE = re.compile(r"[;{=(]|#include|\bimport ")


def passages(tokens: Sequence[Token], wanted: Callable[[str], bool]) -> Iterator[Passage]:
    """The passages whose raw text is `wanted`. Tokens alternate, with code first and last."""
    place, depth = Place.HEADER, 0
    literals: list[Token] = []
    literal_place: Place | None = None
    for index in range(1, len(tokens), 2):
        before, token, after = tokens[index - 1].text, tokens[index], tokens[index + 1].text
        if token.kind is TokenKind.STRING:
            before = before.rstrip(_STRING_PREFIXES)
        if place is not Place.BODY and before.strip():
            place = Place.BODY if _PREAMBLE.sub("", before).strip() else Place.MARGIN
        depth += sum(map(before.count, "([{")) - sum(map(before.count, ")]}"))

        if token.kind is TokenKind.COMMENT:
            if wanted(token.text):
                is_footer = index + 2 == len(tokens) and before.endswith("\n") and not after.strip()
                here = Place.MARGIN if is_footer and place is Place.BODY else place
                yield _passage(here, token.text, count(token.line))
        elif not literals and depth <= 0 and _stands_alone(before, after, index == 1):
            if wanted(token.text):
                yield _passage(place, token.text, count(token.line))
        else:
            if not literals:
                literal_place = Place.LICENSE_FIELD if _LICENSE_FIELD.search(before) else None
            literals.append(token)
            if _joins_next(tokens, index, is_bracketed=depth > 0):
                continue
            if literal_place:
                yield _passage(literal_place, *_string_text(literals))
            elif wanted("".join(literal.text for literal in literals)):
                yield from _string_passages(*_string_text(literals), wanted)
            literals = []


def _stands_alone(before: str, after: str, is_first: bool) -> bool:
    """Whether a string is a statement of its own, as a docstring is."""
    head, line_break, indent = before.rpartition("\n")
    starts_line = bool(line_break or is_first) and not indent.strip() and not head.endswith("\\")
    return starts_line and not after.partition("\n")[0].strip()


def _joins_next(tokens: Sequence[Token], index: int, *, is_bracketed: bool) -> bool:
    """Whether the next string continues this one, written beside it or added to it."""
    if index + 2 >= len(tokens) or tokens[index + 2].kind is not TokenKind.STRING:
        return False
    gap = tokens[index + 1].text.rstrip(_STRING_PREFIXES).replace("\\\n", "")
    return not gap.strip(" \t\n+" if is_bracketed else " \t+")


def _string_text(literals: Sequence[Token]) -> tuple[str, list[int]]:
    """The literals' text with its escaped line breaks as real ones, and the number of each line."""
    lines, numbers = [], []
    for literal in literals:
        for number, line in enumerate(literal.text.split("\n"), literal.line):
            if "\\" in line:
                line = line.replace("\\r", "").removesuffix("\\n").replace("\\n", "\n")
                numbers += [number] * line.count("\n")
            lines.append(line)
            numbers.append(number)
    return "\n".join(lines), numbers


def _string_passages(
    text: str, numbers: Sequence[int], wanted: Callable[[str], bool]
) -> Iterator[Passage]:
    """The comments of a string that holds source; the rest of it, or any other string, is data."""
    embedded, code = [], []
    position = row = 0
    for comments in _FOREIGN_COMMENTS.finditer(text):
        gap, breaks = text[position : comments.start()], comments[0].count("\n")
        row += gap.count("\n")
        if wanted(comments[0]):
            embedded.append(_passage(Place.EMBEDDED, comments[0], numbers[row : row + breaks + 1]))
        code += [gap, "\n" * breaks]
        position, row = comments.end(), row + breaks
    rest = "".join([*code, text[position:]])

    is_c_header = text.lstrip().startswith(("//", "/*")) and "\n" in text
    if not (is_c_header or _FOREIGN_CODE.search(rest)):
        yield _passage(Place.DATA, text, numbers)
        return
    yield from embedded
    if wanted(rest):
        yield _passage(Place.DATA, rest, numbers)


def _passage(place: Place, text: str, numbers: Iterable[int]) -> Passage:
    lines = tuple(" ".join(line.strip(_DECORATION).split()) for line in text.split("\n"))
    return Passage(place, lines, tuple(islice(numbers, len(lines))))
