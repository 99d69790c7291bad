"""The prose in a source (comments, docstrings, strings), and where each passage stands."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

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
_FOREIGN_COMMENT = re.compile(
    r"/\*.*?(?:\*/|\Z)|(?<![:/])//[^\n]*|(?<!\S)#(?![a-z])[^\n]*", re.DOTALL
)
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
                yield _passage(here, _numbered(token))
        elif not literals and depth <= 0 and _stands_alone(before, after, index == 1):
            if wanted(token.text):
                yield _passage(place, _numbered(token))
        else:
            if not literals:
                literal_place = Place.LICENSE_FIELD if _LICENSE_FIELD.search(before) else None
            literals.append(token)
            if _joins_next(tokens, index, is_bracketed=depth > 0):
                continue
            if literal_place:
                yield _passage(literal_place, _string_lines(literals))
            elif wanted("".join(literal.text for literal in literals)):
                # One keyword in a long CUDA string is no reason to read all its comments.
                inner = _string_passages(_string_lines(literals))
                yield from (passage for passage in inner if wanted(" ".join(passage.lines)))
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


def _numbered(token: Token) -> Iterable[tuple[int, str]]:
    return enumerate(token.text.split("\n"), token.line)


def _string_lines(literals: Sequence[Token]) -> list[tuple[int, str]]:
    return [
        (number, piece)
        for literal in literals
        for number, line in _numbered(literal)
        for piece in line.replace("\\r", "").removesuffix("\\n").split("\\n")
    ]


def _string_passages(lines: Sequence[tuple[int, str]]) -> Iterator[Passage]:
    """The comments of a string that holds source; the rest of it, or any other string, is data."""
    text = "\n".join(line for _, line in lines)
    rest = _FOREIGN_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    is_c_header = text.lstrip().startswith(("//", "/*")) and "\n" in text
    if not (is_c_header or _FOREIGN_CODE.search(rest)):
        yield _passage(Place.DATA, lines)
        return

    run: list[tuple[int, str]] = []
    position = row = 0
    for comment in _FOREIGN_COMMENT.finditer(text):
        gap = text[position : comment.start()]
        if run and gap.strip():
            yield _passage(Place.EMBEDDED, run)
            run = []
        row += gap.count("\n")
        if run and gap.count("\n") > 1:
            run.append((lines[row - 1][0], ""))
        run += [(lines[row + i][0], line) for i, line in enumerate(comment[0].split("\n"))]
        row += comment[0].count("\n")
        position = comment.end()
    if run:
        yield _passage(Place.EMBEDDED, run)
    yield _passage(Place.DATA, zip((n for n, _ in lines), rest.split("\n"), strict=True))


def _passage(place: Place, lines: Iterable[tuple[int, str]]) -> Passage:
    numbers, texts = zip(*lines, strict=True)
    return Passage(place, tuple(" ".join(t.strip(_DECORATION).split()) for t in texts), numbers)
