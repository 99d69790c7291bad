"""What speaks against a repository's licence being that of one file in it."""

import re
from collections.abc import Iterator

from mirror.analyzers.licenses.compatibility import Fit, fit
from mirror.analyzers.licenses.evidence import LicenseEvidence
from mirror.analyzers.licenses.expressions import terms
from mirror.analyzers.licenses.people import each_name_in, names_in, spellings
from mirror.analyzers.licenses.pointers import describes
from mirror.analyzers.provenance.links import owner_of, read_link, repository_key
from mirror.output.text import short
from mirror.values.licenses import StatementKind, StatementScope
from mirror.values.provenance import Origin
from mirror.values.submissions import Copy

_TAKEN = re.compile(
    r"(?i)\b(?:(?:adap|adop|por|extrac|lif)ted|borrowed|vendored|copied|copy|taken|derived|modified"
    r"|stolen|forked|code|originally|comes?)\b.{0,40}\bfrom\b|\bbased (?:up)?on\b"
    r"|\b(?:port|fork|copy|version|adaptation|translation) of\b"
    r"|\bcredits?\b|\bthanks\b|\bauthors?:|\bby @|^\W*(?:from|source|original\w*(?: \w+)?)\b"
)
_REFERENCE = re.compile(r"(?i)^\W*ref(?:erence)?s?\W*$")
_COPIED = re.compile(r"(?i)\b(?:adapted|ported|borrowed|vendored|copied|taken|stolen|modified)\b")
# Ideas carry no licence.
_AN_IDEA = re.compile(r"(?i)arxiv|\bpapers?\b|\bet al\b|\.pdf\b|\binspir")
_A_PAPER = re.compile(r"(?i)arxiv|huggingface\.co/papers/|\.pdf$")
#: How far a credit may stand from the words that name its licence.
_CREDIT_LINES = 10


def objections(evidence: LicenseEvidence, copy: Copy, license: str) -> Iterator[str]:
    """A clause for each."""
    if copy.license_doubt:
        yield copy.license_doubt
    for origin in evidence.borrowed:
        if not (origin.upstream or origin.is_starter):
            yield f"{origin.target} had some of this code earlier"
    for part in evidence.parts:
        if fit(license, part.expression) is not Fit.COMPATIBLE:
            yield f"a part is under {part.expression}"
    for pointer in evidence.of_kind(StatementKind.POINTER):
        if not describes(pointer, license):
            yield f"line {pointer.line} points to another kind of licence"
    for mention in evidence.of_kind(StatementKind.MENTION):
        if (
            mention.expression
            and not terms(mention.expression) <= terms(license) | evidence.granted
        ):
            yield f"line {mention.line} mentions {mention.expression}"
    holders = names_in(copy.copyright or "") | spellings(copy.author or "")
    holders |= spellings(owner_of(copy.location))
    for notice in evidence.of_kind(StatementKind.COPYRIGHT):
        if notice.scope == StatementScope.FILE and _names_others(notice.text, holders):
            yield f"line {notice.line} names another holder ({short(notice.text)!r})"
    for citation in evidence.citations:
        is_foreign = _names_others(citation.target, holders)
        if is_foreign and _is_unexplained_credit(citation, evidence, copy):
            taken = f"line {citation.lines[0][0]} credits"
            yield f"{taken} {short(citation.target)!r}, and names no licence for that code"


def _names_others(text: str, holders: set[str]) -> bool:
    return any(names.isdisjoint(holders) for names in each_name_in(text))


def _is_unexplained_credit(citation: Origin, evidence: LicenseEvidence, copy: Copy) -> bool:
    link, line = read_link(citation.target), citation.lines[0][0]
    if not _credits_code(citation):
        return False
    if link and link.repository == repository_key(copy.location):
        return False
    matched = {origin.upstream.project for origin in evidence.borrowed if origin.upstream}
    if citation.upstream and citation.upstream.project in matched:
        return False
    # A licence that is named beside another repository's link is that repository's.
    others = [
        other.lines[0][0]
        for other in evidence.citations
        if link and (theirs := read_link(other.target)) and theirs.repository != link.repository
    ]
    return not any(
        grant.line - _CREDIT_LINES <= line <= grant.end_line + _CREDIT_LINES
        and (
            grant.line <= line <= grant.end_line
            or not any(grant.line <= other <= grant.end_line for other in others)
        )
        for _, grant in evidence.grants
    )


def _credits_code(citation: Origin) -> bool:
    words = citation.note or ""
    if not read_link(citation.target) or _A_PAPER.search(citation.target):
        return bool(_TAKEN.search(words)) and not _AN_IDEA.search(words)
    words = words.replace(citation.target, "")
    if _AN_IDEA.search(words):
        return bool(_COPIED.search(words))
    # Words in another script may well say that it was copied.
    is_bare = not re.search("[A-Za-z]", words)
    return bool(is_bare or _TAKEN.search(words) or _REFERENCE.match(words))
