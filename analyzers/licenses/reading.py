"""Read one passage: its tags, then standard texts, then each sentence that is left over."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, takewhile

from mirror.analyzers.licenses.expressions import normalise
from mirror.analyzers.licenses.grants import SUBJECT, read_denial, read_grant
from mirror.analyzers.licenses.names import read_names
from mirror.analyzers.licenses.passages import Passage, Place
from mirror.analyzers.licenses.sentences import sentences
from mirror.analyzers.licenses.standard_texts import standard_texts
from mirror.analyzers.licenses.wording import Context, classify
from mirror.values.licenses import LicenseStatement, StatementKind, StatementScope

_MAX_TEXT = 200
#: How many lines from a grant everyday words such as "prohibited" are taken as legal ones.
_NEARBY = 2
_TAG = re.compile(r"SPDX[- _]Licen[cs]e[- _]Identifier( ?:)?", re.IGNORECASE)
_COPYRIGHT = re.compile(
    r"SPDX-(?:File|Snippet)CopyrightText:|(?:Portions )?(?i:copyright):? ?(?:\([cC]\)|©|\d{4})"
    r"|Copyright:? (?:by )?[A-Z]|©|\([cC]\) (?:19|20)\d\d|(?i:all rights reserved)"
)
_BORROWED = re.compile(
    r"\b(?:adapted|copied|derived|taken|ported|borrowed|vendored|modified|forked) from\b"
    r"|\bbased on\b|\b(?:portions|parts) (?:of this|copyright)|\bthird[- ]party\b"
    r"|\boriginal (?:source|code|licen|copyright|header|notice)"
    r"|\bfollowing (?:code|function|kernel|class|licen|notice)|\b(?:code|function|kernel) below\b",
    re.IGNORECASE,
)
# After these, a grant that does not name its subject may be about some other work.
_OTHER_WORK = re.compile(
    r"https?://|\b(?:from|uses|upstream|dependenc(?:y|ies)|inspired|credits?|thanks"
    r"|todo)\b|\bsource:",
    re.IGNORECASE,
)
# Under a label such as "Example:" or "Previously:", a grant means what the label says.
_LABEL = re.compile(r"(?!.*(?:licen[cs]|copyright|authors?:)).*:", re.IGNORECASE)
_WRAPPED_EXPRESSION = re.compile(r"(?:AND|OR|WITH) ")
_NAMED_SUBJECT = re.compile(rf"(?:use of )?{SUBJECT}", re.IGNORECASE)
_OWN_SUBJECT = re.compile(rf"(?:{SUBJECT} is|the \w+)?", re.IGNORECASE)
_WHOLE_FILE = re.compile(r"this (?:source )?file\b", re.IGNORECASE)


def read(passage: Passage) -> Iterator[LicenseStatement]:
    if passage.place is Place.LICENSE_FIELD:
        return _Reader(passage).license_field()
    return _Reader(passage).statements()


class _Reader:
    """Each step blanks what it has understood, so that the last sees only what is left."""

    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._unread = list(passage.lines)
        self._beside_grant: set[int] = set()
        self._has_grant = False
        self._borrowed_from: int | None = None

    def license_field(self) -> Iterator[LicenseStatement]:
        text = " ".join(self._unread)
        expression = normalise(text) or read_names(text)
        kind = StatementKind.NOTICE if expression else StatementKind.UNRECOGNISED
        yield self._statement(kind, 0, len(self._unread) - 1, text, expression, StatementScope.FILE)

    def statements(self) -> Iterator[LicenseStatement]:
        self._borrowed_from = next(
            (index for index, line in enumerate(self._unread) if _BORROWED.search(line)), None
        )
        yield from self._tags()
        yield from self._standard_texts()
        yield from self._copyrights()
        yield from self._sentences()

    def _tags(self) -> Iterator[LicenseStatement]:
        for index, line in enumerate(self._passage.lines):
            tag = _TAG.search(line)
            if tag is None:
                continue
            before, value = line[: tag.start()], line[tag.end() :]
            if self._passage.place is Place.DATA or before.endswith(("`", '"', "'")):
                self._unread[index] = f"{before} {value.strip().partition(' ')[2]}".strip()
                if self._passage.place is Place.DATA:
                    self._unread[index] = ""
                yield self._statement(StatementKind.MENTION, index, index, line)
                continue
            self._unread[index] = before.strip()
            is_tag = tag[1] and (not before or _COPYRIGHT.match(before))
            expression = normalise(value.partition("*/")[0]) if is_tag else None
            following = "".join(self._passage.lines[index + 1 : index + 2])
            if expression and not _WRAPPED_EXPRESSION.match(following):
                self._unread[index] += value.partition("*/")[2]
                yield self._grant(StatementKind.TAG, index, index, line, expression)
            else:
                yield self._statement(StatementKind.INVALID_TAG, index, index, line)

    def _standard_texts(self) -> Iterator[LicenseStatement]:
        text = "\n".join(self._unread)
        starts = [0, *accumulate(len(line) + 1 for line in self._unread)]
        pieces, position = [], 0
        for expression, start, end in standard_texts(text):
            words = text[start:end].rstrip()
            first = bisect_right(starts, start) - 1
            last = bisect_right(starts, start + len(words) - 1) - 1
            # "Foo is not licensed under..." holds a standard notice, and grants nothing.
            lead = text[max(starts[first], position) : start].rpartition(". ")[2].strip()
            if expression and _OWN_SUBJECT.fullmatch(lead):
                yield self._grant(StatementKind.NOTICE, first, last, words, expression)
            else:
                yield self._statement(StatementKind.UNRECOGNISED, first, last, words)
            pieces += [text[position:start], "\n" * text.count("\n", start, end)]
            position = end
        self._unread = [line.strip() for line in "".join([*pieces, text[position:]]).split("\n")]

    def _copyrights(self) -> Iterator[LicenseStatement]:
        if self._passage.place is not Place.DATA:
            for index, line in enumerate(self._unread):
                if _COPYRIGHT.match(line):
                    self._beside_grant.add(index)
                    yield self._statement(StatementKind.COPYRIGHT, index, index, line)

    def _sentences(self) -> Iterator[LicenseStatement]:
        others = []
        for text, first, last in sentences(self._unread):
            if expression := read_grant(text):
                yield self._grant(StatementKind.NOTICE, first, last, text, expression)
            elif expression := read_denial(text):
                yield self._statement(StatementKind.DENIAL, first, last, text, expression)
            else:
                others.append((text, first, last))
        for text, first, last in others:
            if self._passage.place is Place.DATA and text.count(" ") < 2:
                continue  # A key or a file name, not prose.
            if kind := classify(text, self._context(first, last)):
                yield self._statement(kind, first, last, text)

    def _context(self, first: int, last: int) -> Context:
        if not self._beside_grant.isdisjoint((first, last)):
            return Context.BESIDE
        return Context.SAME_PASSAGE if self._has_grant else Context.APART

    def _grant(
        self, kind: StatementKind, first: int, last: int, text: str, expression: str
    ) -> LicenseStatement:
        place = self._passage.place
        if place is Place.DATA:
            # The program may print it about itself, or write it into some other file.
            return self._statement(StatementKind.UNRECOGNISED, first, last, text)
        self._beside_grant.update(range(first - _NEARBY, last + _NEARBY + 1))
        self._has_grant = True
        borrowed = self._borrowed_from is not None and self._borrowed_from <= first
        if kind is StatementKind.TAG or _WHOLE_FILE.match(text):
            whole = place is Place.HEADER or (place is Place.MARGIN and not borrowed)
        else:
            whole = place is Place.HEADER and not borrowed
        if whole and self._has_doubtful_subject(kind, first, text):
            return self._statement(StatementKind.UNRECOGNISED, first, last, text)
        scope = StatementScope.FILE if whole else StatementScope.PART
        return self._statement(kind, first, last, text, expression, scope)

    def _has_doubtful_subject(self, kind: StatementKind, first: int, text: str) -> bool:
        """Whether the lines just above a grant, in its paragraph, may be what it is about."""
        nearby = self._passage.lines[max(first - _NEARBY, 0) : first]
        above = [line for line in takewhile(bool, reversed(nearby)) if not _COPYRIGHT.match(line)]
        if above and _LABEL.fullmatch(above[0]):
            return True
        if kind is StatementKind.TAG or _NAMED_SUBJECT.match(text):
            return False
        lead = self._passage.lines[first].partition(text[:10])[0]
        return any(map(_OTHER_WORK.search, above if _COPYRIGHT.match(lead) else [*above, lead]))

    def _statement(
        self,
        kind: StatementKind,
        first: int,
        last: int,
        text: str,
        expression: str | None = None,
        scope: StatementScope | None = None,
    ) -> LicenseStatement:
        if scope is None:
            in_header = self._passage.place is Place.HEADER
            scope = StatementScope.FILE if in_header else StatementScope.PART
        numbers = self._passage.numbers
        clipped = " ".join(text.split())[:_MAX_TEXT]
        return LicenseStatement(kind, scope, expression, numbers[first], numbers[last], clipped)
