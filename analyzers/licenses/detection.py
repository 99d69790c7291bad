"""Find everything that a source says about its terms."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from mirror.analyzers.licenses import payloads, phrases, pointers, wording
from mirror.analyzers.licenses.keywords import Keywords
from mirror.analyzers.licenses.lexer import tokens
from mirror.analyzers.licenses.passages import Passage, embedded_passages, passages
from mirror.analyzers.licenses.reading import read
from mirror.analyzers.licenses.regions import Region
from mirror.values.licenses import LicenseStatement, StatementKind, StatementScope, grants_in

#: Raise this whenever `find_statements` may answer differently for the same bytes.
RULES_VERSION = 7

_MAX_OF_A_KIND = 100
_NEVER_IGNORED = (StatementKind.RESTRICTION, StatementKind.UNRECOGNISED, StatementKind.CAVEAT)
_ANY_KEYWORD = Keywords(phrases.KEYWORDS + payloads.KEYWORDS, phrases.GUARDED_KEYWORDS)


def find_statements(source: bytes) -> tuple[LicenseStatement, ...]:
    """The source's statements in line order. Any bytes are accepted, and none are run."""
    if (nul := source.find(b"\0")) >= 0:
        return (_opaque(len(source[: nul + 1].splitlines()), "not UTF-8 text: it holds NUL bytes"),)
    may_hold_encoded = payloads.may_hold_encoded(source)
    keywords = set(_ANY_KEYWORD.found_in(source))
    if not (may_hold_encoded or keywords):
        return ()
    # Python ends a line at CR, LF or both. A byte that is not UTF-8 spoils only its own word.
    text = io.TextIOWrapper(io.BytesIO(source), encoding="utf-8-sig", errors="replace").read()
    lexed = tokens(text)
    may_be_legal = wording.SEARCH.are_among(keywords)
    prose = list(passages(text, lexed, wording.has_keyword)) if may_be_legal else []
    encoded = list(payloads.encoded_strings(lexed)) if may_hold_encoded else []
    found = _limited(chain(_apply_markers(prose), *map(_decoded_statements, encoded)))
    found = list(_settle_pointers(found))
    # Reading a payload does not clear it: only running the file would show what it unpacks.
    if sign := payloads.first_sign(lexed if payloads.SEARCH.are_among(keywords) else (), encoded):
        found.append(_opaque(*sign))
    return tuple(sorted(found, key=lambda statement: statement.line))


def _decoded_statements(encoded: payloads.Encoded) -> Iterator[LicenseStatement]:
    """What the source in a base64 string says, cited by the lines of the string."""
    text = payloads.decoded_text(encoded)
    if text and wording.has_keyword(text):
        for passage in embedded_passages(text, wording.has_keyword):
            for statement in read(passage):
                yield replace(statement, line=encoded.line, end_line=encoded.end_line)


def _apply_markers(prose: Sequence[Passage]) -> Iterator[LicenseStatement]:
    snippets = Region(prose, "SPDX-SnippetBegin", "SPDX-SnippetEnd", nests=True)
    ignored = Region(prose, "REUSE-IgnoreStart", "REUSE-IgnoreEnd", nests=False)
    for passage in prose:
        for statement in read(passage):
            # The markers are for examples of tags. They must not hide legal wording.
            if statement.line in ignored and statement.kind not in _NEVER_IGNORED:
                continue
            in_snippet = statement.line in snippets
            yield replace(statement, scope=StatementScope.PART) if in_snippet else statement


def _settle_pointers(statements: Sequence[LicenseStatement]) -> Iterator[LicenseStatement]:
    """In a file that grants a licence by name, a pointer either repeats it or casts doubt on it."""
    granted = [name for name, grant in grants_in(statements) if grant.scope == StatementScope.FILE]
    for statement in statements:
        if granted and statement.kind == StatementKind.POINTER:
            agrees = any(pointers.repeats(statement, name) for name in granted)
            kind = StatementKind.MENTION if agrees else StatementKind.UNRECOGNISED
            yield replace(statement, kind=kind)
        else:
            yield statement


def _limited(statements: Iterable[LicenseStatement]) -> list[LicenseStatement]:
    """Caps the statements of each kind, and reports it if one that could matter is left out."""
    kept = []
    counts: Counter[str] = Counter()
    for statement in statements:
        counts[statement.kind] += 1
        if counts[statement.kind] <= _MAX_OF_A_KIND:
            kept.append(statement)
        elif statement.kind not in (StatementKind.MENTION, StatementKind.COPYRIGHT):
            return [*kept, _opaque(statement.line, "too many licence statements to read them all")]
    return kept


def _opaque(line: int, why: str) -> LicenseStatement:
    return LicenseStatement(StatementKind.OPAQUE, StatementScope.PART, None, line, line, why)
