"""What a grant is about: the whole file, a part of it, or perhaps some other work."""

import re
from itertools import takewhile

from mirror.analyzers.licenses.copyrights import is_notice
from mirror.analyzers.licenses.grants import GNU_OPENING, SUBJECT
from mirror.analyzers.licenses.passages import Passage, Placement
from mirror.values.licenses import StatementScope

_PIECE = r"(?:code|function|helper|kernel|class|routine|snippet)s?"
# After these even a tag, which otherwise speaks for its file, is the borrowed part's.
_POINTS_BELOW = re.compile(
    r"\b(?:original|upstream) (?:source|code|licen|copyright|header|notice)"
    rf"|\bfollowing (?:{_PIECE}|licen|notice)|\b{_PIECE} (?:\S+ )?below\b",
    re.IGNORECASE,
)
#: Says that code was taken, where "based on" may mean no more than an idea.
TAKEN = re.compile(
    r"\b(?:adapted|copied|derived|taken|ported|borrowed|vendored|modified|forked|lifted|comes"
    r"|extracted|translated) from\b|\b(?:port|fork|copy|translation|modified version) of\b(?! the "
    r"(?:licen|gnu|mpl|gpl))|\boriginal (?:source|code)\b|\bpasted\b"
    rf"|\b(?:incorporates|includes|contains|reuses|uses|on) (?:\w+ )?(?:{_PIECE}|parts|portions)"
    r" from\b(?! (?:this|the same|above|below)\b)|\bvendors \S+ from\b",
    re.IGNORECASE,
)
BORROWED = re.compile(
    rf"{TAKEN.pattern}|\bbased (?:up)?on\b|\b(?:portions|parts) (?:of this|copyright)"
    rf"|\bthird[- ]party\b|{_POINTS_BELOW.pattern}",
    re.IGNORECASE,
)
# After these, a grant that does not name its subject may be about some other work.
_OTHER_WORK = re.compile(
    r"https?://|\b(?:from|uses|calls|wraps|requires|upstream|depend\w+|inspired|credits?|thanks"
    r"|built (?:on|upon|with)|builds on|et al|courtesy|references?|todo)\b"
    r"|\b(?:source|ref|data(?:set)?|model|weights|paper|library|package):",
    re.IGNORECASE,
)
# Under "Example:", "Previously:" or a line of doctest, a grant means what that line says.
_LABEL = re.compile(
    r"(?!.*(?:licen[cs]|copyright|authors?:))(?:.*(?::|\b(?:with|like|as|e\.g\.))|>>> .*)",
    re.IGNORECASE,
)
_NAMED_SUBJECT = re.compile(rf"(?:use of )?{SUBJECT}", re.IGNORECASE)
_WHOLE_FILE = re.compile(r"this (?:source )?file\b", re.IGNORECASE)
_MAX_LINES_ABOVE = 12


class Subjects:
    """Reads the lines above each statement. `unread` is the passage without its standard texts."""

    def __init__(self, passage: Passage, unread: list[str]) -> None:
        self._placement, self._lines = passage.placement, passage.lines
        self._borrowed_from = _first_line(BORROWED, unread)
        self._pointed_from = _first_line(_POINTS_BELOW, unread)

    def is_borrowed(self, line: int) -> bool:
        return self._borrowed_from <= line

    def scope(self, line: int, text: str, *, is_tag: bool) -> StatementScope | None:
        """The scope of a grant, or None if it may not be about this source at all."""
        if is_tag or _WHOLE_FILE.match(text):
            whole = (self._placement is Placement.HEADER and line < self._pointed_from) or (
                self._placement is Placement.MARGIN and not self.is_borrowed(line)
            )
        else:
            whole = self._placement is Placement.HEADER and not self.is_borrowed(line)
        if not whole:
            return StatementScope.PART
        return None if self._is_doubtful(line, text, is_tag=is_tag) else StatementScope.FILE

    def _is_doubtful(self, line: int, text: str, *, is_tag: bool) -> bool:
        above = reversed(self._lines[max(line - _MAX_LINES_ABOVE, 0) : line])
        prose = [words for words in above if not is_notice(words)]
        if _LABEL.fullmatch(next(filter(None, prose), "")):
            return True
        if (is_tag and self._placement is Placement.HEADER) or _NAMED_SUBJECT.match(text):
            return False
        lead = self._lines[line].partition(text[:10])[0]
        # "Foo is free software" may be about a Foo that an earlier paragraph brought in.
        context = prose if text.startswith(GNU_OPENING) else takewhile(bool, prose)
        return any(map(_OTHER_WORK.search, [*context, "" if is_notice(lead) else lead]))


def _first_line(pattern: re.Pattern[str], lines: list[str]) -> int:
    return next((index for index, line in enumerate(lines) if pattern.search(line)), len(lines))
