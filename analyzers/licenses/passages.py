"""The prose in a source (comments, docstrings, strings), and where each passage stands."""

import keyword
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import count, groupby, islice, takewhile

from mirror.analyzers.licenses.lexer import Token, TokenKind


class Placement(Enum):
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
    #: The value of `LICENSE`, or a string that `__license__` is only computed from.
    LICENSE_VALUE = auto()
    #: In any other string.
    DATA = auto()


@dataclass(frozen=True)
class Passage:
    placement: Placement
    #: Lines without comment marks and decoration.
    lines: tuple[str, ...]
    #: The source line of each. An escaped line break makes two lines share a number.
    numbers: tuple[int, ...]


#: Within this many lines of a grant, everyday words such as "prohibited" count as legal ones.
NEARBY = 2
_DECORATION = " \t\f\v#*/=-_~|!;─━═│║"
_STRING_PREFIXES = "rRbBuUfF"
_AS_ROUND = bytes.maketrans(b"[{", b"((")
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"([{}])")
_PREAMBLE = re.compile(
    r"^(?:from \S+ import \([^)]*\)?|(?:from |import |# *include).*|__\w+__ *=)", re.MULTILINE
)
_FIELD = re.compile(r"^(__licen[cs]e__|LICEN[CS]E|__copyright__) *(?:: *str *)?=[\s(\[]*\Z", re.M)
_ENDS_STATEMENT = re.compile(r"(?:\s*\))? *(?:\n|\Z)")
# The code around a string (written as NUL) that the program searches for and does not compile.
_SEARCHES = re.compile(r"(?:(?:swith|find|index|count)\(|[=!]=) ?\0|\0 ?(?:(?:not )?in\b|[=!]=)")
# Each choice opens with its mark and only then looks back, which lets `re` skip to the next mark.
_FOREIGN_COMMENT = (
    r"/\*.*?(?:\*/|\Z)|/(?<![:/]/)/[^\n]*|#(?<!\S#)(?![a-z])[^\n]*|;(?<![^\n];)[^\n]*"
)
_FOREIGN_COMMENTS = re.compile(rf"(?:{_FOREIGN_COMMENT})(?:\s*(?:{_FOREIGN_COMMENT}))*+", re.DOTALL)
_FOREIGN_CODE = re.compile(r"[;{=(]|#include|\bimport ")
_C_WORDS = "static const inline extern unsigned signed struct class enum void bool char int define"
_NAME = rf"\b(?!(?:{'|'.join([*keyword.kwlist, *_C_WORDS.split()])})\b)[^\W\d_]++\b"
_OTHER_MARK = r"[ \t]*+(?://|/\*|--|[;%!]|<!--|\(\*)"
# Code has few names side by side, and no line of it opens with another language's comment mark.
_STRAY_PROSE = re.compile(
    rf"^{_OTHER_MARK}|^[ \t]*+\* [A-Z]|SPDX-|(?://|#) ?[A-Z]|{_NAME} {_NAME}(?![^ .,])|Copyright ",
    re.M,
)
_APOSTROPHE = re.compile(r"\0(?<=[A-Za-z]{3}\0)")


def passages(
    text: str, tokens: Sequence[Token], wanted: Callable[[str], bool]
) -> Iterator[Passage]:
    """The passages of a source whose raw text is `wanted`."""
    header = list(takewhile(partial(_is_in_header, tokens), range(1, len(tokens), 2)))
    if any(wanted(tokens[index].text) for index in header):
        yield _header([tokens[index] for index in header])
    yield from _after_header(tokens, 2 * len(header) + 1, wanted)
    yield from _stray_passages(text, tokens, wanted)


def _stray_passages(
    text: str, tokens: Sequence[Token], wanted: Callable[[str], bool]
) -> Iterator[Passage]:
    """Prose where the lexer saw code, as in a third language. It is not known what it covers."""
    code = "\0".join(token.text for token in tokens[::2])
    # An apostrophe in such prose opens a string, which may then hold the keyword.
    if not (wanted(code) or _APOSTROPHE.search(code)):
        return
    lines = text.split("\n")
    numbers = {
        number: None
        for token in tokens[::2]
        for number, line in enumerate(token.text.split("\n"), token.line)
        # The rest of a line after a string may well open with ";" or "%".
        if _STRAY_PROSE.search(line if lines[number - 1].startswith(line) else f"({line}")
    }
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        adjacent = [number for _, number in run]
        prose = "\n".join(re.sub(rf"^{_OTHER_MARK}", "", lines[at - 1]) for at in adjacent)
        if wanted(prose):
            yield _passage(Placement.BODY, prose, adjacent)


def _is_in_header(tokens: Sequence[Token], index: int) -> bool:
    before, after = tokens[index - 1].text, tokens[index + 1].text
    if tokens[index].kind is TokenKind.COMMENT:
        return not before.strip()
    before = before.rstrip(_STRING_PREFIXES)
    return not before.strip() and _stands_alone(before, after, index == 1)


def _header(tokens: Sequence[Token]) -> Passage:
    """Comments and docstring as one passage, since each can qualify a grant in the other."""
    numbers: list[int] = []
    for token in tokens:
        last = token.line + token.text.count("\n")
        numbers += [*range(token.line, last + 1), *[last] * NEARBY]
    gap = "\n" * (NEARBY + 1)
    return _passage(Placement.HEADER, gap.join(token.text for token in tokens), numbers)


def _after_header(
    tokens: Sequence[Token], start: int, wanted: Callable[[str], bool]
) -> Iterator[Passage]:
    placement, depth = Placement.MARGIN, 0
    literals: list[Token] = []
    opening = ""
    for index in range(start, len(tokens), 2):
        before, token, after = tokens[index - 1].text, tokens[index], tokens[index + 1].text
        if token.kind is TokenKind.STRING:
            before = before.rstrip(_STRING_PREFIXES)
        if placement is Placement.MARGIN and _PREAMBLE.sub("", before).strip():
            placement = Placement.BODY
        brackets = before.encode(errors="replace").translate(_AS_ROUND, _NOT_BRACKETS)
        depth += 2 * brackets.count(b"(") - len(brackets)

        if token.kind is TokenKind.COMMENT:
            if wanted(token.text):
                is_footer = index + 2 == len(tokens) and before.endswith("\n") and not after.strip()
                is_trailing = not before.rstrip(" \t").endswith("\n")
                here = Placement.BODY if is_trailing else placement
                here = Placement.MARGIN if is_footer else here
                yield _passage(here, token.text, count(token.line))
        elif not literals and depth <= 0 and _stands_alone(before, after, index == 1):
            if wanted(token.text):
                yield _passage(placement, token.text, count(token.line))
        else:
            opening = opening if literals else before
            literals.append(token)
            if _joins_next(tokens, index, is_bracketed=depth > 0):
                continue
            if field := _FIELD.search(opening):
                yield _passage(_field_placement(field[1], after), *_string_text(literals))
            elif wanted("".join(literal.text for literal in literals)):
                if _SEARCHES.search(f"{opening[-12:]}\0{after[:12]}"):
                    yield _passage(Placement.DATA, *_string_text(literals))
                else:
                    yield from _string_passages(*_string_text(literals), wanted)
            literals = []


def _field_placement(name: str, after: str) -> Placement:
    if name == "__copyright__":
        return Placement.HEADER
    is_plain = name.startswith("__") and _ENDS_STATEMENT.match(after)
    return Placement.LICENSE_FIELD if is_plain else Placement.LICENSE_VALUE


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
        end = row + breaks
        if wanted(comments[0]):
            embedded.append(_passage(Placement.EMBEDDED, comments[0], numbers[row : end + 1]))
        code += [gap, "\n" * breaks]
        position, row = comments.end(), end
    rest = "".join([*code, text[position:]])

    if not (text.lstrip().startswith(("//", "/*", "; ")) or _FOREIGN_CODE.search(rest)):
        yield _passage(Placement.DATA, text, numbers)
        return
    yield from embedded
    if wanted(rest):
        yield _passage(Placement.DATA, rest, numbers)


def embedded_passages(text: str, wanted: Callable[[str], bool]) -> Iterator[Passage]:
    """The passages of a source that was decoded from a string."""
    return _string_passages(text, range(1, text.count("\n") + 2), wanted)


def _passage(placement: Placement, text: str, numbers: Iterable[int]) -> Passage:
    lines = tuple(" ".join(line.strip(_DECORATION).split()) for line in text.split("\n"))
    return Passage(placement, lines, tuple(islice(numbers, len(lines))))
