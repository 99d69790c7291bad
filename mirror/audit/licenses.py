"""The licence workflow: a verdict from a submission's evidence, and a person's say over it."""

import json
from collections.abc import Sequence
from dataclasses import astuple, replace
from datetime import UTC, datetime

from mirror.analyzers import licenses
from mirror.analyzers.licenses.expressions import normalise
from mirror.db.store import Store
from mirror.output.text import storable
from mirror.values.curation import Curation
from mirror.values.errors import MirrorError
from mirror.values.licenses import NOASSERTION, LicenseStatement, LicenseStatus, LicenseVerdict
from mirror.values.provenance import Origin
from mirror.values.submissions import Content, Submission

_IN_DOUBT = (LicenseStatus.CONFLICT, LicenseStatus.REVIEW)


def license_statements(store: Store, submission: Submission) -> tuple[LicenseStatement, ...] | None:
    """None unless the whole source was read by today's rules: others may have missed something."""
    source = submission.source
    analysis = store.findings.license_statements(source.digest) if source else None
    if analysis and analysis.rules_version == licenses.RULES_VERSION and not analysis.problem:
        return analysis.findings
    return None


def uncurated_verdict(
    store: Store, submission: Submission, origins: Sequence[Origin]
) -> LicenseVerdict:
    """What the evidence alone gives, before an export or a curator has a say."""
    stated = license_statements(store, submission)
    return licenses.reconcile(submission.declared_license, stated, submission.terms, origins)


def license_verdict(
    store: Store, submission: Submission, origins: Sequence[Origin]
) -> LicenseVerdict:
    found = _doubted_by_export(uncurated_verdict(store, submission, origins), submission)
    history = curations_of(store, submission, origins)
    return _curated(found, history[-1]) if history and history[-1].license != NOASSERTION else found


def curations_of(store: Store, submission: Submission, origins: Sequence[Origin]) -> list[Curation]:
    """Oldest first. The last one counts."""
    history = (
        store.curations.of(submission.id, submission.source.digest) if submission.source else []
    )
    evidence = _evidence(store, submission, origins) if history else None
    return [replace(each, stale=each.evidence != evidence) for each in history]


def curate(
    store: Store,
    submission: Submission,
    origins: Sequence[Origin],
    license: str,
    *,
    reviewer: str,
    grounds: str,
) -> Curation:
    """Record a conclusion, dated now. NOASSERTION withdraws the one before."""
    if submission.source is None:
        raise MirrorError(f"{submission.id} has no source, so there is nothing to conclude on.")
    expression = NOASSERTION if license.strip().upper() == NOASSERTION else normalise(license)
    if expression is None:
        raise MirrorError(
            f"{license!r} is not an SPDX expression. Give one such as MIT, "
            "'MIT AND BSD-3-Clause' or LicenseRef-YourName."
        )
    if not (reviewer.strip() and grounds.strip()):
        raise MirrorError("A conclusion needs a reviewer's name and its grounds.")
    curation = Curation(
        id=submission.id,
        digest=submission.source.digest,
        license=expression,
        reviewer=storable(reviewer),
        date=datetime.now(UTC),
        grounds=storable(grounds),
        evidence=_evidence(store, submission, origins),
    )
    store.curations.add(curation)
    return curation


def _evidence(store: Store, submission: Submission, origins: Sequence[Origin]) -> str:
    """A match counts by its terms, so an upstream's next commit makes nothing stale by itself."""
    stated = license_statements(store, submission)
    facts = [
        submission.declared_license,
        submission.terms,
        None if stated is None else [astuple(each) for each in stated],
        sorted((e.target, e.license, e.notice_missing) for e in origins if e.license),
    ]
    return Content.of(json.dumps(facts).encode()).digest


def _doubted_by_export(found: LicenseVerdict, submission: Submission) -> LicenseVerdict:
    """The exporting store may have had work that this source copies, and that stayed behind."""
    status, concluded = submission.exported_status, submission.exported_license or NOASSERTION
    if status is None or found.status in _IN_DOUBT:
        return found
    disagrees = found.concluded not in (NOASSERTION, concluded) and status != LicenseStatus.UNKNOWN
    if not (status in _IN_DOUBT or disagrees):
        return found
    gave = f"the status {status}" if concluded == NOASSERTION else f"the licence {concluded!r}"
    return replace(
        found,
        status=LicenseStatus.REVIEW,
        concluded=NOASSERTION,
        reasons=("EXPORT_DISAGREES", *found.reasons),
        explanation=f"The export that it came in gave {gave}, on evidence that is not in this "
        f"store. What is here says: {found.explanation}",
    )


def _curated(found: LicenseVerdict, curation: Curation) -> LicenseVerdict:
    """What the audit found stays in the reasons, behind the conclusion."""
    said = f"{curation.reviewer} concluded {curation.license} on {curation.date:%Y-%m-%d}"
    if curation.stale:
        status, concluded, reason = LicenseStatus.REVIEW, NOASSERTION, "CURATION_STALE"
        said += ", but the evidence has changed since."
    else:
        status, concluded, reason = LicenseStatus.CURATED, curation.license, "CURATED"
        said += f", on the grounds {curation.grounds!r}."
    return replace(
        found,
        status=status,
        concluded=concluded,
        reasons=(reason, *found.reasons),
        explanation=f"{said} The audit alone says: {found.explanation}",
    )
