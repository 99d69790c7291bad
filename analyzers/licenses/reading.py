"""Read one passage: its tags, then standard texts, then each sentence that is left over."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mirror.analyzers.licenses import copyrights
from mirror.analyzers.licenses.credits import read_credit
from mirror.analyzers.licenses.disclaimers import disclaimers
from mirror.analyzers.licenses.expressions import normalise
from mirror.analyzers.licenses.grants import is_own_subject, read_denial, read_grant
from mirror.analyzers.licenses.names import read_names
from mirror.analyzers.licenses.passages import NEARBY, Passage, Placement
from mirror.analyzers.licenses.pointers import is_pointer
from mirror.analyzers.licenses.sentences import Sentence, sentences
from mirror.analyzers.licenses.standard_texts import standard_texts
from mirror.analyzers.licenses.subjects import Subjects
from mirror.analyzers.licenses.wording import Context, classify
from mirror.values.licenses import LicenseStatement, StatementScope
from mirror.values.licenses import StatementKind as Kind

_MAX_TEXT = 200
_TAG = re.compile(r"SPDX[- _]Licen[cs]e[- _]Identifier( ?:)?", re.IGNORECASE)
_END_OF_TAG = re.compile(r"\*/| # (?=noqa|type:|pylint:)")
_WRAPPED_EXPRESSION = re.compile(r"(?:AND|OR|WITH) ")
_GRANTS = (Kind.TAG, Kind.NOTICE)


class _Found(NamedTuple):
    """A statement whose scope is not yet known. `first` and `last` index the passage's lines."""

    kind: Kind
    first: int
    last: int
    text: str
    expression: str | None = None
    #: Whether the words themselves say that they are about borrowed code.
    is_credit: bool = False


def read(passage: Passage) -> Iterator[LicenseStatement]:
    if passage.placement in (Placement.LICENSE_FIELD, Placement.LICENSE_VALUE):
        text = " ".join(passage.lines)
        expression = read_names(text) if passage.placement is Placement.LICENSE_FIELD else None
        kind = Kind.NOTICE if expression else Kind.UNRECOGNISED
        found = _Found(kind, 0, len(passage.lines) - 1, text, expression)
        yield _statement(passage, found, StatementScope.FILE)
    else:
        yield from _scoped(passage, _PassageReader(passage))


class _PassageReader:
    """Each step blanks what it has understood, so that the last sees only what is left."""

    def __init__(self, passage: Passage) -> None:
        self._lines = passage.lines
        self.is_data = passage.placement is Placement.DATA
        self.unread = list(passage.lines)
        self.found = [*self._tags(), *self._standard_texts()]
        if not self.is_data:
            for text, first, last in copyrights.notices(self.unread):
                self.found.append(_Found(Kind.COPYRIGHT, first, last, text))
        self._classify(list(self._read_sentences()))

    def _tags(self) -> Iterator[_Found]:
        for index, line in enumerate(self._lines):
            tag = _TAG.search(line)
            if tag is None:
                continue
            before, value = line[: tag.start()], line[tag.end() :]
            if self.is_data or before.endswith(("`", '"', "'")):
                rest = f"{before} {value.strip().partition(' ')[2]}".strip()
                self.unread[index] = "" if self.is_data else rest
                yield _Found(Kind.MENTION, index, index, line)
                continue
            value, *remark = _END_OF_TAG.split(value, maxsplit=1)
            self.unread[index] = " ".join([before, *remark]).strip()
            # A formatter may have run the tag into the copyright line, and wrapped the two.
            above = "".join(self._lines[max(index - 1, 0) : index])
            ends_notice = copyrights.is_notice(above) and before.endswith(("reserved. ", "> "))
            is_tag = tag[1] and (not before or ends_notice or copyrights.is_notice(before))
            last = index + 1 if not value and index + 1 < len(self._lines) else index
            expression = normalise(value or self._lines[last]) if is_tag else None
            following = "".join(self._lines[last + 1 : last + 2])
            if expression and not _WRAPPED_EXPRESSION.match(following):
                if last > index:
                    self.unread[last] = ""
                yield _Found(
                    Kind.TAG, index, last, " ".join(self._lines[index : last + 1]), expression
                )
            else:
                yield _Found(Kind.INVALID_TAG, index, index, line)

    def _standard_texts(self) -> Iterator[_Found]:
        text = "\n".join(self.unread)
        matches = list(standard_texts(text))
        position = 0
        for expression, start, end in matches:
            words = text[start:end].rstrip()
            first, last = _lines_of(text, start, start + len(words))
            # "Foo is not licensed under..." holds a standard notice, and grants nothing.
            lead = text[position:start].rpartition("\n")[2].rpartition(". ")[2].strip()
            if expression and is_own_subject(lead, words):
                yield _Found(Kind.NOTICE, first, last, words, expression)
            else:
                yield _Found(Kind.UNRECOGNISED, first, last, words)
            position = end
        self.unread = _blanked(text, [(start, end) for _, start, end in matches])

    def _read_sentences(self) -> Iterator[Sentence]:
        """Keeps the sentences that a rule understands, and gives the others."""
        for sentence in sentences(self.unread):
            text, first, last = sentence
            notice, rest = copyrights.split_notice(text) or ("", text)
            if expression := read_grant(rest):
                self.found.append(_Found(Kind.NOTICE, first, last, text, expression))
                yield Sentence(notice, first, last)
            elif not self.is_data and is_pointer(rest):
                self.found.append(_Found(Kind.POINTER, first, last, rest))
                yield Sentence(notice, first, last)
            elif expression := read_denial(text):
                self.found.append(_Found(Kind.DENIAL, first, last, text, expression))
            elif expression := read_credit(text):
                self.found.append(_Found(Kind.NOTICE, first, last, text, expression, True))
            elif not self.is_data or text.count(" ") > 1:  # Not a key or a file name.
                yield sentence

    def _classify(self, others: Sequence[Sentence]) -> None:
        kinds = () if self.is_data else (*_GRANTS, Kind.POINTER)
        grants = [found for found in self.found if found.kind in kinds]
        spans = [(grant.first, grant.last) for grant in grants]
        if grants and others:
            others, disclaimed = _without_disclaimers(others, grants)
            spans += disclaimed
        beside = {found.first for found in self.found if found.kind is Kind.COPYRIGHT}
        beside.update(*(range(first - NEARBY, last + NEARBY + 1) for first, last in spans))
        further = Context.SAME_PASSAGE if grants else Context.APART
        for text, first, last in others:
            context = further if beside.isdisjoint((first, last)) else Context.BESIDE
            if kind := classify(text, context):
                self.found.append(_Found(kind, first, last, text))


def _without_disclaimers(
    others: Sequence[Sentence], grants: Sequence[_Found]
) -> tuple[list[Sentence], list[tuple[int, int]]]:
    """The sentences that are no disclaimer, and the lines of those that are.

    One in capitals is cut into a sentence for each line, so the search runs across sentences.
    """
    text = "\n".join(sentence.text for sentence in others)
    granted = {grant.expression for grant in grants if grant.expression}
    rows = [_lines_of(text, *span) for span in disclaimers(text, granted)]
    taken = {row for first, last in rows for row in range(first, last + 1)}
    kept = [sentence for row, sentence in enumerate(others) if row not in taken]
    return kept, [(others[first].first, others[last].last) for first, last in rows]


def _lines_of(text: str, start: int, end: int) -> tuple[int, int]:
    first = text.count("\n", 0, start)
    return first, first + text.count("\n", start, end)


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end
    return [line.strip() for line in "".join([*pieces, text[position:]]).split("\n")]


def _scoped(passage: Passage, reader: _PassageReader) -> Iterator[LicenseStatement]:
    subjects = Subjects(passage, reader.unread)
    in_header = passage.placement is Placement.HEADER
    usual = StatementScope.FILE if in_header else StatementScope.PART
    file_grants = []
    for found in (found for found in reader.found if found.kind in _GRANTS):
        scope = subjects.scope(found.first, found.text, is_tag=found.kind is Kind.TAG)
        scope = StatementScope.PART if found.is_credit else scope
        # A program may print a grant about itself, or write it into some other file.
        if scope is None or reader.is_data:
            found = found._replace(kind=Kind.UNRECOGNISED, expression=None)
        elif scope is StatementScope.FILE:
            file_grants.append(found.first)
        yield _statement(passage, found, scope or usual)

    last_file_grant = max(file_grants, default=-1)
    after_grants = {
        found.last + step for found in reader.found if found.kind in _GRANTS for step in (0, 1)
    }
    for found in (found for found in reader.found if found.kind not in _GRANTS):
        scope = usual
        is_borrowed = subjects.is_borrowed(found.first) and not reader.is_data
        is_named = found.first in after_grants
        if found.kind is Kind.POINTER:
            about = subjects.scope(found.first, found.text, is_tag=False)
            if about is StatementScope.FILE and not is_borrowed:
                scope = StatementScope.FILE
            else:  # It may mean another project's licence file.
                found = found._replace(kind=classify(found.text, Context.APART) or Kind.MENTION)
        if found.kind is Kind.MENTION and is_borrowed and not (file_grants or is_named):
            found = found._replace(kind=Kind.CAVEAT)  # It may be the borrowed code's licence.
        elif found.kind is Kind.COPYRIGHT:
            # After "adapted from", only a grant further down covers the holder's work.
            is_own = (in_header or file_grants) and not is_borrowed
            is_covered = is_own or found.first <= last_file_grant
            scope = StatementScope.FILE if is_covered else StatementScope.PART
        yield _statement(passage, found, scope)


def _statement(passage: Passage, found: _Found, scope: StatementScope) -> LicenseStatement:
    lines = passage.numbers[found.first], passage.numbers[found.last]
    clipped = " ".join(found.text.split())[:_MAX_TEXT]
    return LicenseStatement(found.kind, scope, found.expression, *lines, clipped)
