"""The reconciliation rules. Each gives its reasons, and the first reason with a status decides."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from mirror.analyzers.licenses.compatibility import Fit, fit, is_permissive
from mirror.analyzers.licenses.evidence import NO_LINES, Grant, LicenseEvidence
from mirror.analyzers.licenses.expressions import conjunction, is_custom, terms
from mirror.analyzers.licenses.repository import objections
from mirror.output.text import lines, listed, short
from mirror.values.licenses import NOASSERTION, LicenseStatement, StatementKind, StatementScope
from mirror.values.licenses import LicenseStatus as Status
from mirror.values.provenance import Origin

_MAX_CITED = 5
_MAX_TARGETS = 2
#: How far a copyright line may stand from the grant that goes with it.
_HEADER_LINES = 5


class LicenseReason(NamedTuple):
    code: str
    #: None for a remark that leaves the decision to a later rule.
    status: Status | None
    explanation: str
    concluded: str = NOASSERTION
    concerns: str | None = None


def _tag_against_notice(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    if evidence.tags and (others := _disagreeing_notices(evidence)):
        said = f"The SPDX tag says {_cite(evidence.tags)}, but the notice says {_cite(others)}."
        yield LicenseReason("TAG_NOTICE_MISMATCH", Status.CONFLICT, said)


def _row_against_file(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    declared, in_file = evidence.declared, evidence.file_license
    # A custom reference keeps its author's spelling, and its case means nothing.
    if declared and in_file and declared.lower() != in_file.lower():
        said = f"The row declares {declared}, but the file says {_cite(evidence.leading)}."
        yield LicenseReason("ROW_FILE_MISMATCH", Status.CONFLICT, said)


def _incompatible_parts(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    if parts := _parts_that_are(Fit.INCOMPATIBLE, evidence):
        said = f"A file under {_cite(evidence.leading)} cannot contain code under {_cite(parts)}."
        yield LicenseReason("PART_INCOMPATIBLE", Status.CONFLICT, said)


def _unrecognised_terms(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    def review(said: str) -> LicenseReason:
        return LicenseReason("UNRECOGNISED_TERMS", Status.REVIEW, said)

    if evidence.unreadable_cell:
        yield review(f"The row's licence, {_quote(evidence.unreadable_cell)}, is not recognised.")
    if tags := evidence.of_kind(StatementKind.INVALID_TAG):
        yield review(f"The tag on {_lines(tags)} is not valid SPDX: {_quote(tags[0].text)}.")
    grants = [grant for grant in evidence.grants if evidence.names_dataset_terms(grant.expression)]
    if grants:
        yield review(f"The file gives the dataset's terms, {_cite(grants)}, as its own licence.")
    granted = evidence.granted | terms(evidence.claimed or "")
    for denial in evidence.of_kind(StatementKind.DENIAL):
        if denial.expression and terms(denial.expression) & granted:
            yield review(f"{denial.expression} is granted, but ruled out on {_lines([denial])}.")
            break
    kinds = [StatementKind.RESTRICTION, StatementKind.UNRECOGNISED]
    if evidence.grants or evidence.claimed:
        kinds.append(StatementKind.CAVEAT)
    if not _is_up_to_repository(evidence):
        kinds.append(StatementKind.POINTER)
    if wording := evidence.of_kind(*kinds):
        said = f"The wording on {_lines(wording)} may set licence terms, so a person must read it"
        reason = review(f"{said}: {_quote(wording[0].text)}.")
        # Custom terms are expected to come with wording of their own, and already need reading.
        is_all_custom = all(map(is_custom, terms(evidence.file_license or "")))
        yield reason._replace(status=None) if is_all_custom else reason


def _borrowed_code(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    if uncredited := [origin for origin in evidence.borrowed if origin.notice_missing]:
        said = f"The file shares code with {_targets(uncredited)}, but leaves out its notice."
        yield LicenseReason(
            "UPSTREAM_NOTICE_MISSING", Status.REVIEW, said, concerns=_whose(uncredited)
        )
    unlicensed = [
        origin
        for origin in evidence.borrowed
        # A parent that may be the author's own casts doubt only on a licence that is claimed.
        if origin.license == NOASSERTION
        and not origin.same_author
        and (evidence.claimed or origin.upstream or origin.same_author is False)
    ]
    if unlicensed:
        said = f"The file shares code with {_targets(unlicensed)}, whose licence is not known."
        yield LicenseReason("PARENT_UNLICENSED", Status.REVIEW, said, concerns=_whose(unlicensed))
    if doubted := [origin for origin in evidence.borrowed if origin.license_doubt]:
        said = f"The file shares code with {_targets(doubted[:1])}, and {doubted[0].license_doubt}."
        yield LicenseReason("PARENT_IN_DOUBT", Status.REVIEW, said, concerns=_whose(doubted))


def _unknown_pairings(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    def review(first: Iterable[Grant], second: Iterable[Grant]) -> LicenseReason:
        said = f"It is not known whether {_cite(first)} and {_cite(second)} can be combined."
        return LicenseReason("PAIRING_UNKNOWN", Status.REVIEW, said)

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


def _unlicensed_parts(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    """A copyright line among the code marks a part that the file's author may not own."""
    notices = evidence.of_kind(StatementKind.COPYRIGHT)
    own = {notice.text for notice in notices if notice.scope == StatementScope.FILE}
    foreign = [
        notice
        for notice in notices
        if notice.text not in own
        and not any(
            grant.line - _HEADER_LINES <= notice.line <= grant.end_line + _HEADER_LINES
            for _, grant in evidence.grants
            if grant.scope == notice.scope
        )
    ]
    if foreign and evidence.claimed:
        quoted = _quote(foreign[0].text)
        said = f"No licence comes with the copyright notice on {_lines(foreign)}: {quoted}."
        yield LicenseReason("PART_UNLICENSED", Status.REVIEW, said)


def _opaque_content(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    if opaque := evidence.of_kind(StatementKind.OPAQUE):
        said = f"Not all of the file could be inspected ({_lines(opaque[:1])}: {opaque[0].text})."
        yield LicenseReason("OPAQUE_PAYLOAD", Status.REVIEW if evidence.claimed else None, said)


def _custom_terms(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    expression = evidence.file_license or (None if evidence.parts else evidence.declared)
    if expression and (custom := sorted(filter(is_custom, terms(expression)))):
        said = f"Read the custom terms {', '.join(custom)} before any use."
        whole = conjunction([expression, *(part.expression for part in evidence.parts)])
        yield LicenseReason("CUSTOM_TERMS", Status.RESTRICTED, said, whole)


def _file_and_parts(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    parts = [part for part in evidence.parts if part.expression != evidence.file_license]
    are_compatible = _parts_that_are(Fit.COMPATIBLE, evidence) == evidence.parts
    if evidence.file_license and parts and are_compatible:
        whole = conjunction([evidence.file_license, *(part.expression for part in parts)])
        said = f"Part of the file is under {_cite(parts)}, which applies on top of its own licence."
        yield LicenseReason("COMBINED", Status.CONCLUDED, said, whole)


def _file_grant(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    for code, name, grants in (
        ("FILE_TAG", "SPDX tag", evidence.tags),
        ("FILE_NOTICE", "licence notice", evidence.notices),
    ):
        if evidence.file_license and grants:
            said = f"The file's {name} names {_cite(grants)}."
            yield LicenseReason(code, Status.CONCLUDED, said, evidence.file_license)


def _repository_license(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    copy, license = evidence.repository, evidence.repository_license
    if copy is None or evidence.file_license:
        return

    def review(said: str) -> LicenseReason:
        return LicenseReason("REPOSITORY_IN_DOUBT", Status.REVIEW, said, concerns=copy.location)

    where = f"the row's entry for {copy.told_location}"
    if copy.license_file:
        where = f"the file {copy.license_file} of {copy.told_location}"
    if not _is_up_to_repository(evidence):
        if not (license and (license == evidence.declared or is_permissive(license))):
            gives = license or "a licence that is not recognised"
            yield review(f"The row declares {evidence.declared}, but {where} gives {gives}.")
    elif license is None:
        yield review(f"The licence in {where} is not recognised, so a person must read it.")
    elif against := list(dict.fromkeys(objections(evidence, copy, license))):
        but = "; ".join(against[:_MAX_TARGETS])
        yield review(f"The candidate is {license}, from {where}, but {but}.")
    else:
        parts = [part for part in evidence.parts if part.expression != license]
        whole = conjunction([license, *(part.expression for part in parts)])
        said = f"It is covered by {where}, which gives {license}."
        said += f" Part of the file is under {_cite(parts)}, which applies on top." if parts else ""
        status = Status.RESTRICTED if any(map(is_custom, terms(whole))) else Status.CONCLUDED
        yield LicenseReason("REPOSITORY_LICENSE", status, said, whole)


def _is_up_to_repository(evidence: LicenseEvidence) -> bool:
    """A row's own declaration goes first, unless it only names what a header points to."""
    is_repeated = evidence.declared == evidence.repository_license
    is_pointed_to = is_repeated and evidence.of_kind(StatementKind.POINTER)
    return bool(evidence.repository and (not evidence.declared or is_pointed_to))


def _parts_only(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    if evidence.parts and not (evidence.file_license or _is_up_to_repository(evidence)):
        said = f"Part of the file is under {_cite(evidence.parts)}. The rest states no licence."
        yield LicenseReason("PART_ONLY", Status.PARTIAL, said)


def _row_declaration(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    if evidence.declared and not evidence.file_license:
        said = f"The row declares {evidence.declared}."
        yield LicenseReason("ROW_DECLARED", Status.CONCLUDED, said, evidence.declared)


def _no_grant(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    unread = (StatementKind.INVALID_TAG, StatementKind.RESTRICTION, StatementKind.UNRECOGNISED)
    has_terms = evidence.grants or evidence.claimed or evidence.unreadable_cell
    if has_terms or evidence.of_kind(*unread, StatementKind.POINTER):
        return
    mentions = evidence.of_kind(StatementKind.MENTION, StatementKind.DENIAL)
    copyrights = evidence.of_kind(StatementKind.COPYRIGHT)
    if mentions:
        said = f"A licence is mentioned on {_lines(mentions)}, but none is granted."
        yield LicenseReason("MENTION_ONLY", Status.UNKNOWN, said)
    if copyrights:
        said = f"The copyright notice on {_lines(copyrights)} gives no permission."
        yield LicenseReason("COPYRIGHT_ONLY", Status.UNKNOWN, said)
    if not mentions and not copyrights:
        said = "No licence was found in the row or the file, so the author's grant is unknown."
        yield LicenseReason("DATASET_TERMS_ONLY", Status.UNKNOWN, said)


RULES: tuple[Callable[[LicenseEvidence], Iterator[LicenseReason]], ...] = (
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
    _repository_license,
    _parts_only,
    _row_declaration,
    _no_grant,
)


def without_source(evidence: LicenseEvidence) -> Iterator[LicenseReason]:
    """The reasons for a row whose source is missing. The file could contradict the row."""
    yield from _unrecognised_terms(evidence)
    said = "The source is not mirrored or could not be read, so its own terms are unknown."
    yield LicenseReason("SOURCE_NOT_READ", Status.UNKNOWN, said)
    yield from _row_declaration(evidence)


def _disagreeing_notices(evidence: LicenseEvidence) -> list[Grant]:
    """A notice agrees if it repeats the file's expression, or gives one of its licences."""
    expression = evidence.file_license or ""
    named = terms(expression)
    agreeing = {expression, *named, *(term.partition(" WITH ")[0] for term in named)}
    return [notice for notice in evidence.notices if notice.expression not in agreeing]


def _parts_that_are(wanted: Fit, evidence: LicenseEvidence) -> list[Grant]:
    whole = evidence.file_license
    return [part for part in evidence.parts if whole and fit(whole, part.expression) is wanted]


def _cite(grants: Iterable[Grant]) -> str:
    by_expression: dict[str, list[LicenseStatement]] = {}
    for grant in grants:
        by_expression.setdefault(grant.expression, []).append(grant.statement)
    return listed([f"{key} ({_lines(found)})" for key, found in by_expression.items()], _MAX_CITED)


def _targets(origins: Iterable[Origin]) -> str:
    named = []
    for origin in origins:
        details = (lines(origin.lines, _MAX_CITED) if origin.lines else None, origin.note)
        named.append(f"{origin.target} ({'; '.join(filter(None, details))})")
    return listed(named, _MAX_TARGETS)


def _whose(origins: Sequence[Origin]) -> str:
    """One answer from that project or author settles every copy of its code."""
    first = origins[0]
    return first.upstream.project if first.upstream else first.author or first.target


def _lines(statements: Sequence[LicenseStatement]) -> str:
    spans = {(statement.line, statement.end_line) for statement in statements} - {NO_LINES}
    return lines(sorted(spans), _MAX_CITED) if spans else f"from {statements[0].text}"


def _quote(text: str) -> str:
    """A submitter's words, clipped, with control characters escaped."""
    return repr(short(text))
