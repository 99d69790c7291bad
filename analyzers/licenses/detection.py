"""Find everything that a source says about its terms."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mirror.analyzers.licenses.lexer import Token, TokenKind, tokens
from mirror.analyzers.licenses.passages import Passage, passages
from mirror.analyzers.licenses.reading import read
from mirror.analyzers.licenses.regions import Region
from mirror.analyzers.licenses.wording import keywords_in
from mirror.values.licenses import LicenseStatement, StatementKind, StatementScope

#: Raise this whenever `find_statements` may answer differently for the same bytes.
RULES_VERSION = 2

_MAX_OF_A_KIND = 100
_NEVER_IGNORED = (StatementKind.RESTRICTION, StatementKind.UNRECOGNISED)
_DECODER_KEYWORDS = (
    "decode",
    "ecompress",
    "hexlify",
    "fromhex",
    "a2b_",
    ".loads",
    "ZipFile",
    "tarfile",
)
_DECODER = re.compile(
    r"(?:b(?:16|32|64|85)|[az]85)decode\b|\b(?:decodebytes|unhexlify|a2b_(?:base64|hex))\b"
    r"|\b(?:bytes|bytearray)\.fromhex\b|(?:(?<=\.)|(?<=import ))decompress(?:obj)?\b"
    r"|\bZipFile\b|\btarfile\.open\b|\b(?:marshal|pickle)\.loads\b|\bcodecs\.decode\b"
)


def find_statements(source: bytes) -> tuple[LicenseStatement, ...]:
    """The source's statements in line order. Any bytes are accepted, and none are run."""
    # Python ends a line at CR, LF or both. A byte that is not UTF-8 spoils only its own word.
    text = io.TextIOWrapper(io.BytesIO(source), encoding="utf-8-sig", errors="replace").read()
    if "\0" in text:
        return (_opaque(1, "not UTF-8 text: it holds NUL bytes"),)
    keywords = keywords_in(text)
    may_decode = any(keyword in text for keyword in _DECODER_KEYWORDS) and _DECODER.search(text)
    if not keywords and not may_decode:
        return ()

    def wanted(prose: str) -> bool:
        return bool(keywords_in(prose, keywords))

    lexed = list(tokens(text))
    found = _limited(_apply_markers(list(passages(lexed, wanted))))
    if may_decode:
        found += _first_payload(lexed)
    return tuple(sorted(found, key=lambda statement: statement.line))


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


def _limited(statements: Iterable[LicenseStatement]) -> list[LicenseStatement]:
    """A bounded number of statements. Leaving out one that could matter is itself a finding."""
    kept = []
    counts: Counter[str] = Counter()
    for statement in statements:
        counts[statement.kind] += 1
        if counts[statement.kind] <= _MAX_OF_A_KIND:
            kept.append(statement)
        elif statement.kind not in (StatementKind.MENTION, StatementKind.COPYRIGHT):
            return [*kept, _opaque(statement.line, "too many licence statements to read them all")]
    return kept


def _first_payload(lexed: Sequence[Token]) -> list[LicenseStatement]:
    for token in lexed:
        # A string may be an f-string, or Python that the file goes on to run.
        if token.kind is not TokenKind.COMMENT and (decoder := _DECODER.search(token.text)):
            line = token.line + token.text.count("\n", 0, decoder.start())
            return [_opaque(line, f"decodes a payload with {decoder[0]}")]
    return []


def _opaque(line: int, why: str) -> LicenseStatement:
    return LicenseStatement(StatementKind.OPAQUE, StatementScope.PART, None, line, line, why)
