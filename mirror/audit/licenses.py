"""The licence workflow: a verdict from a submission's evidence, which a curation overrides."""

import json
from collections.abc import Sequence
from dataclasses import astuple, replace
from datetime import UTC, datetime

from mirror.analyzers import licenses
from mirror.analyzers.licenses.compatibility import is_permissive
from mirror.audit.repositories import covering_copy
from mirror.db.store import Store
from mirror.values.curation import Conclusion, Curation
from mirror.values.errors import MirrorError
from mirror.values.licenses import NOASSERTION, LicenseStatement, LicenseStatus, LicenseVerdict
from mirror.values.provenance import Origin
from mirror.values.submissions import Content, Submission

IN_DOUBT = (LicenseStatus.CONFLICT, LicenseStatus.REVIEW)


def license_statements(store: Store, submission: Submission) -> tuple[LicenseStatement, ...] | None:
    """None unless the current rules read the whole source: older ones may have missed something."""
    source = submission.source
    analysis = store.findings.license_statements(source.digest) if source else None
    if analysis and analysis.rules_version == licenses.RULES_VERSION and not analysis.problem:
        return analysis.findings
    return None


def uncurated_verdict(
    store: Store, submission: Submission, origins: Sequence[Origin]
) -> LicenseVerdict:
    """The verdict from the evidence alone, ignoring curations and an export's own verdict."""
    stated = license_statements(store, submission)
    repository = covering_copy(store, submission)
    return licenses.reconcile(
        submission.declared_license, stated, submission.terms, origins, repository
    )


def license_verdict(
    store: Store, submission: Submission, origins: Sequence[Origin]
) -> LicenseVerdict:
    found = _doubted_by_export(uncurated_verdict(store, submission, origins), submission)
    history = curations_of(store, submission, origins)
    return _curated(found, history[-1]) if history and history[-1].license != NOASSERTION else found


def curations_of(store: Store, submission: Submission, origins: Sequence[Origin]) -> list[Curation]:
    """The submission's curations, oldest first. Only the last one applies."""
    source = submission.source
    history = store.curations.of(submission.id, source.digest) if source else []
    evidence = _evidence(store, submission, origins) if history else None
    return [replace(curation, stale=curation.evidence != evidence) for curation in history]


def curate(
    store: Store, submission: Submission, origins: Sequence[Origin], conclusion: Conclusion
) -> Curation:
    """Record a conclusion, dated now. NOASSERTION withdraws the one before."""
    if submission.source is None:
        raise MirrorError(f"{submission.id} has no source, so its licence cannot be curated.")
    curation = Curation(
        id=submission.id,
        digest=submission.source.digest,
        date=datetime.now(UTC),
        **vars(conclusion),
        evidence=_evidence(store, submission, origins),
    )
    store.curations.add(curation)
    return curation


def _evidence(store: Store, submission: Submission, origins: Sequence[Origin]) -> str:
    """The digest that a curation stores, so changing it would make every curation stale.

    A match counts by its terms, so that a new upstream commit alone does not change the digest.
    """
    stated = license_statements(store, submission)
    matches = [(origin.target, origin.license, origin.notice_missing) for origin in origins]
    facts = [
        submission.declared_license,
        submission.terms,
        None if stated is None else [astuple(statement) for statement in stated],
        sorted((target, license, missing) for target, license, missing in matches if license),
    ]
    # These are left out where they cast no doubt, so that earlier curations keep their digest.
    facts += sorted(origin.target for origin in origins if origin.license_doubt)
    if (copy := covering_copy(store, submission)) and not is_permissive(copy.license or ""):
        facts.append(copy.license)
    return Content.of(json.dumps(facts).encode()).digest


def _doubted_by_export(found: LicenseVerdict, submission: Submission) -> LicenseVerdict:
    """The exporting store may have found that the source copies work that was not exported."""
    status, concluded = submission.exported_status, submission.exported_license or NOASSERTION
    if status is None or found.status in IN_DOUBT:
        return found
    disagrees = found.concluded not in (NOASSERTION, concluded) and status != LicenseStatus.UNKNOWN
    if not (status in IN_DOUBT or disagrees):
        return found
    gave = f"the status {status}" if concluded == NOASSERTION else f"the licence {concluded!r}"
    return replace(
        found,
        status=LicenseStatus.REVIEW,
        concluded=NOASSERTION,
        reasons=("EXPORT_DISAGREES", *found.reasons),
        concerns=None,
        explanation=f"The export that this was imported from gave it {gave}, on evidence that "
        f"is not in this store. The evidence in this store says: {found.explanation}",
    )


def _curated(found: LicenseVerdict, curation: Curation) -> LicenseVerdict:
    """The verdict with a curation applied. The audit's own reasons follow the curation's."""
    said = f"{curation.reviewer} concluded {curation.license} on {curation.date:%Y-%m-%d}"
    if curation.stale:
        status, concluded, reason = LicenseStatus.REVIEW, NOASSERTION, "CURATION_STALE"
        said += ", but the evidence has changed since, so it needs a new review."
    else:
        status, concluded, reason = LicenseStatus.CURATED, curation.license, "CURATED"
        said += f", on the grounds {curation.grounds!r}."
    return replace(
        found,
        status=status,
        concluded=concluded,
        reasons=(reason, *found.reasons),
        concerns=None,
        explanation=f"{said} Without that conclusion, the audit says: {found.explanation}",
    )
