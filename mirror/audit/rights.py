"""What a submission passes on to its copies, by its own evidence and not by that of its origins."""

from collections.abc import Iterable, Sequence

from mirror.analyzers.licenses.compatibility import is_permissive
from mirror.analyzers.licenses.people import names_in
from mirror.audit.licenses import IN_DOUBT
from mirror.values.curation import Curation
from mirror.values.licenses import (
    KERNELBOT_TERMS,
    NOASSERTION,
    LicenseStatus,
    LicenseVerdict,
    StatementScope,
    copyright_lines,
    grants_in,
)
from mirror.values.provenance import Rights
from mirror.values.submissions import Submission


def rights_from(
    submission: Submission, verdict: LicenseVerdict, curations: Sequence[Curation]
) -> Rights:
    license, imposed = verdict.concluded, _imposed(verdict, submission)
    repository = None if license == NOASSERTION else verdict.repository
    others = repository.copyright if repository else None
    if curations and (last := curations[-1]).license != NOASSERTION:
        # Terms that only the reviewer found are not the author's choice, nor theirs to change.
        is_authors = last.license == license and not imposed
        imposed = () if is_authors else tuple(_restrictive([last.license]))
        license, others = last.license, last.copyright or others
    other_copyrights = tuple((others or "").splitlines())
    # Wording that no rule reads may restrict, and so may a licence that is only claimed.
    claims = (license, verdict.declared, *verdict.detected) if not curations else (license,)
    is_unread = license == NOASSERTION and "UNRECOGNISED_TERMS" in verdict.reasons
    return Rights(
        license=license,
        is_stated=bool(verdict.detected),
        copyrights=copyright_lines(verdict.statements),
        other_copyrights=other_copyrights,
        imposed=imposed,
        is_restricted=bool(imposed or is_unread or _restrictive(claims)),
        is_starter=is_starter_code(license, other_copyrights),
        repository=repository.location if repository else None,
    )


def is_starter_code(license: str, copyrights: Iterable[str]) -> bool:
    """By the two licences that gpu-mode/reference-kernels has had."""
    is_theirs = license == "MIT" and "gpumode" in names_in("\n".join(copyrights))
    return is_theirs or license == KERNELBOT_TERMS


def _imposed(verdict: LicenseVerdict, submission: Submission) -> tuple[str, ...]:
    """An author may change their own licence, but not one that came with someone else's code."""
    found = _restrictive(
        expression
        for expression, grant in grants_in(verdict.statements)
        if grant.scope != StatementScope.FILE or verdict.status is LicenseStatus.CONFLICT
    )
    status, license = submission.exported_status, submission.exported_license or NOASSERTION
    is_doubted = status in (*IN_DOUBT, LicenseStatus.PARTIAL) and status != verdict.status
    if is_doubted or (license != verdict.concluded and _restrictive([license])):
        found.append(NOASSERTION)
    return tuple(found)


def _restrictive(expressions: Iterable[str]) -> list[str]:
    return sorted(one for one in set(expressions) if one != NOASSERTION and not is_permissive(one))
