"""The reconciliation rules. Each reports what it finds, and the first finding decides."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from mirror.analyzers.licenses.compatibility import Fit, fit
from mirror.analyzers.licenses.evidence import Evidence, Grant
from mirror.analyzers.licenses.expressions import conjunction, is_custom, terms
from mirror.values.licenses import NOASSERTION, LicenseStatement, StatementKind, StatementScope
from mirror.values.licenses import LicenseStatus as Status
from mirror.values.provenance import Origin, Span

_MAX_CITED = 5
_MAX_TARGETS = 2
_MAX_QUOTED = 80
#: How far a copyright line may stand from the grant that goes with it.
_HEADER_LINES = 5


class Finding(NamedTuple):
    reason: str
    #: None for a remark that leaves the decision to a later rule.
    status: Status | None
    explanation: str
    concluded: str = NOASSERTION


def _tag_against_notice(evidence: Evidence) -> Iterator[Finding]:
    if evidence.tags and (others := _disagreeing_notices(evidence)):
        said = f"The tag says {_cite(evidence.tags)}, but the notice says {_cite(others)}."
        yield Finding("TAG_NOTICE_MISMATCH", Status.CONFLICT, said)


def _row_against_file(evidence: Evidence) -> Iterator[Finding]:
    declared, in_file = evidence.declared, evidence.file_license
    # A custom reference keeps its author's spelling, and its case means nothing.
    if declared and in_file and declared.lower() != in_file.lower():
        said = f"The row declares {declared}, but the file says {_cite(evidence.leading)}."
        yield Finding("ROW_FILE_MISMATCH", Status.CONFLICT, said)


def _incompatible_parts(evidence: Evidence) -> Iterator[Finding]:
    if parts := _parts_that_are(Fit.INCOMPATIBLE, evidence):
        said = f"A file under {_cite(evidence.leading)} cannot hold a part under {_cite(parts)}."
        yield Finding("PART_INCOMPATIBLE", Status.CONFLICT, said)


def _unrecognised_terms(evidence: Evidence) -> Iterator[Finding]:
    def review(said: str) -> Finding:
        return Finding("UNRECOGNISED_TERMS", Status.REVIEW, said)

    if evidence.unreadable_cell:
        yield review(f"The row's licence {_quote(evidence.unreadable_cell)} could not be read.")
    if tags := evidence.of_kind(StatementKind.INVALID_TAG):
        yield review(f"The tag on {_lines(tags)} is not valid SPDX: {_quote(tags[0].text)}.")
    if grants := [g for g in evidence.grants if evidence.names_dataset_terms(g.expression)]:
        yield review(f"The file names the dataset's terms, {_cite(grants)}, as if its own.")
    granted = {term for grant in evidence.grants for term in terms(grant.expression)}
    granted |= terms(evidence.declared or "")
    for denial in evidence.of_kind(StatementKind.DENIAL):
        if denial.expression and terms(denial.expression) & granted:
            yield review(f"{denial.expression} is granted, yet denied on {_lines([denial])}.")
            break
    kinds = [StatementKind.RESTRICTION, StatementKind.UNRECOGNISED]
    if evidence.grants or evidence.declared:
        kinds.append(StatementKind.CAVEAT)
    if wording := evidence.of_kind(*kinds):
        finding = review(
            f"The wording on {_lines(wording)} may be terms, and needs a person to read it: "
            f"{_quote(wording[0].text)}."
        )
        # Custom terms are expected to come with wording of their own, and already need reading.
        is_all_custom = all(map(is_custom, terms(evidence.file_license or "")))
        yield finding._replace(status=None) if is_all_custom else finding


def _borrowed_code(evidence: Evidence) -> Iterator[Finding]:
    if bare := [origin for origin in evidence.borrowed if origin.notice_missing]:
        said = f"It lacks the notice of code that it shares with {_targets(bare)}."
        yield Finding("UPSTREAM_NOTICE_MISSING", Status.REVIEW, said)
    at_stake = evidence.file_license or evidence.declared
    unlicensed = [
        origin
        for origin in evidence.borrowed
        # A parent that may be the author's own casts doubt only on a licence that is claimed.
        if origin.license == NOASSERTION
        and (at_stake or origin.upstream or origin.same_author is False)
    ]
    if unlicensed:
        said = f"It shares code with {_targets(unlicensed)}, whose licence is not known."
        yield Finding("PARENT_UNLICENSED", Status.REVIEW, said)


def _unknown_pairings(evidence: Evidence) -> Iterator[Finding]:
    def review(first: Iterable[Grant], second: Iterable[Grant]) -> Finding:
        said = f"It is not known how {_cite(first)} and {_cite(second)} apply together."
        return Finding("PAIRING_UNKNOWN", Status.REVIEW, said)

    if not evidence.tags and (others := _disagreeing_notices(evidence)):
        yield review(evidence.leading, others)
    # REUSE reads several tags as cumulative, which only makes sense if they can be combined.
    for one, other in combinations(evidence.tags, 2):
        fits = fit(one.expression, other.expression), fit(other.expression, one.expression)
        if fits != (Fit.COMPATIBLE, Fit.COMPATIBLE):
            yield review([one], [other])
            break
    if parts := _parts_that_are(Fit.UNKNOWN, evidence):
        yield review(evidence.leading, parts)


def _unlicensed_parts(evidence: Evidence) -> Iterator[Finding]:
    """A copyright line among the code marks a part that the file's author may not own."""
    notices = evidence.of_kind(StatementKind.COPYRIGHT)
    own = {notice.text for notice in notices if notice.scope == StatementScope.FILE}
    granted = [grant.statement for grant in evidence.grants]
    foreign = [
        notice
        for notice in notices
        if notice.text not in own
        and not any(
            g.line - _HEADER_LINES <= notice.line <= g.end_line + _HEADER_LINES
            for g in granted
            if g.scope == notice.scope
        )
    ]
    if foreign and (evidence.file_license or evidence.declared):
        said = f"The copyright on {_lines(foreign)} has no licence: {_quote(foreign[0].text)}."
        yield Finding("PART_UNLICENSED", Status.REVIEW, said)


def _opaque_content(evidence: Evidence) -> Iterator[Finding]:
    if opaque := evidence.of_kind(StatementKind.OPAQUE):
        said = f"Not all of the file could be inspected ({_lines(opaque[:1])}: {opaque[0].text})."
        at_stake = evidence.file_license or evidence.declared
        yield Finding("OPAQUE_PAYLOAD", Status.REVIEW if at_stake else None, said)


def _custom_terms(evidence: Evidence) -> Iterator[Finding]:
    expression = evidence.file_license or (None if evidence.parts else evidence.declared)
    if expression and (custom := sorted(filter(is_custom, terms(expression)))):
        said = f"Read the custom terms {', '.join(custom)} before any use."
        whole = conjunction([expression, *(part.expression for part in evidence.parts)])
        yield Finding("CUSTOM_TERMS", Status.RESTRICTED, said, whole)


def _file_and_parts(evidence: Evidence) -> Iterator[Finding]:
    parts = [part for part in evidence.parts if part.expression != evidence.file_license]
    if (
        evidence.file_license
        and parts
        and _parts_that_are(Fit.COMPATIBLE, evidence) == evidence.parts
    ):
        whole = conjunction([evidence.file_license, *(part.expression for part in parts)])
        said = f"A part is under {_cite(parts)}, which applies as well as the file's licence."
        yield Finding("COMBINED", Status.CONCLUDED, said, whole)


def _file_grant(evidence: Evidence) -> Iterator[Finding]:
    for reason, name, grants in (
        ("FILE_TAG", "tag", evidence.tags),
        ("FILE_NOTICE", "notice", evidence.notices),
    ):
        if evidence.file_license and grants:
            said = f"The file's {name} names {_cite(grants)}."
            yield Finding(reason, Status.CONCLUDED, said, evidence.file_license)


def _parts_only(evidence: Evidence) -> Iterator[Finding]:
    if evidence.parts and not evidence.file_license:
        said = (
            f"Only a part is under {_cite(evidence.parts)}; the file grants nothing for the rest."
        )
        yield Finding("PART_ONLY", Status.PARTIAL, said)


def _row_declaration(evidence: Evidence) -> Iterator[Finding]:
    if evidence.declared and not evidence.file_license:
        said = f"The row declares {evidence.declared}."
        yield Finding("ROW_DECLARED", Status.CONCLUDED, said, evidence.declared)


def _no_grant(evidence: Evidence) -> Iterator[Finding]:
    unread = (StatementKind.INVALID_TAG, StatementKind.RESTRICTION, StatementKind.UNRECOGNISED)
    if (
        evidence.grants
        or evidence.declared
        or evidence.unreadable_cell
        or evidence.of_kind(*unread)
    ):
        return
    mentions = evidence.of_kind(StatementKind.MENTION, StatementKind.DENIAL)
    copyrights = evidence.of_kind(StatementKind.COPYRIGHT)
    if mentions:
        said = f"A licence is mentioned on {_lines(mentions)}, but none is granted."
        yield Finding("MENTION_ONLY", Status.UNKNOWN, said)
    if copyrights:
        said = f"The copyright notice on {_lines(copyrights)} gives no permission."
        yield Finding("COPYRIGHT_ONLY", Status.UNKNOWN, said)
    if not mentions and not copyrights:
        said = "No licence was found in the row or the file, so the author's grant is unknown."
        yield Finding("DATASET_TERMS_ONLY", Status.UNKNOWN, said)


RULES: tuple[Callable[[Evidence], Iterator[Finding]], ...] = (
    _tag_against_notice,
    _row_against_file,
    _incompatible_parts,
    _unrecognised_terms,
    _borrowed_code,
    _unknown_pairings,
    _unlicensed_parts,
    _opaque_content,
    _custom_terms,
    _file_and_parts,
    _file_grant,
    _parts_only,
    _row_declaration,
    _no_grant,
)


def without_source(evidence: Evidence) -> Iterator[Finding]:
    """The findings for a row whose source is missing. The file could contradict the row."""
    yield from _unrecognised_terms(evidence)
    said = "The source is not mirrored or could not be read, so its own terms are unknown."
    yield Finding("SOURCE_NOT_READ", Status.UNKNOWN, said)
    yield from _row_declaration(evidence)


def _disagreeing_notices(evidence: Evidence) -> list[Grant]:
    """A notice agrees if it repeats the file's expression, or gives one of its licences."""
    expression = evidence.file_license or ""
    named = terms(expression)
    agreeing = {expression, *named, *(term.partition(" WITH ")[0] for term in named)}
    return [notice for notice in evidence.notices if notice.expression not in agreeing]


def _parts_that_are(wanted: Fit, evidence: Evidence) -> list[Grant]:
    whole = evidence.file_license
    return [part for part in evidence.parts if whole and fit(whole, part.expression) is wanted]


def _cite(grants: Iterable[Grant]) -> str:
    by_expression: dict[str, list[LicenseStatement]] = {}
    for grant in grants:
        by_expression.setdefault(grant.expression, []).append(grant.statement)
    return _listed([f"{key} ({_lines(found)})" for key, found in by_expression.items()])


def _targets(origins: Iterable[Origin]) -> str:
    named = [f"{e.target} ({_spans(e.lines) if e.lines else e.note})" for e in origins]
    return _listed(named, _MAX_TARGETS)


def _lines(statements: Iterable[LicenseStatement]) -> str:
    return _spans(sorted({(statement.line, statement.end_line) for statement in statements}))


def _spans(spans: Iterable[Span]) -> str:
    listed = _listed([f"{first}-{last}" if last > first else str(first) for first, last in spans])
    return f"line {listed}" if listed.isdigit() else f"lines {listed}"


def _listed(items: list[str], most: int = _MAX_CITED) -> str:
    more = len(items) - most
    return ", ".join(items[:most]) + (f" and {more} more" if more > 0 else "")


def _quote(text: str) -> str:
    """A submitter's words, clipped, with control characters escaped."""
    return repr(text if len(text) <= _MAX_QUOTED else f"{text[:_MAX_QUOTED]}…")
