"""From a row's declaration and a file's statements to one verdict."""

from collections.abc import Sequence
from functools import lru_cache

from mirror.analyzers.licenses.evidence import Evidence
from mirror.analyzers.licenses.expressions import terms
from mirror.analyzers.licenses.rules import RULES, without_source
from mirror.values.licenses import NOASSERTION, LicenseStatement, LicenseVerdict
from mirror.values.provenance import Origin


def reconcile(
    declared: str | None,
    statements: Sequence[LicenseStatement] | None,
    dataset_terms: str | None,
    origins: Sequence[Origin] = (),
) -> LicenseVerdict:
    """Decide a submission's licence. The deciding reason comes first.

    `declared` is the row's raw cell. `statements` is None if the source was not read, and
    `dataset_terms` is None if they are unknown.
    """
    stated = None if statements is None else tuple(statements)
    return _reconcile(declared, stated, dataset_terms, tuple(e for e in origins if e.license))


# Nearly all rows of a dataset bring the same evidence: none.
@lru_cache(maxsize=256)
def _reconcile(
    declared: str | None,
    statements: tuple[LicenseStatement, ...] | None,
    dataset_terms: str | None,
    borrowed: tuple[Origin, ...],
) -> LicenseVerdict:
    evidence = Evidence(declared, statements or (), dataset_terms, borrowed)
    rules = (without_source,) if statements is None else RULES
    findings = [finding for rule in rules for finding in rule(evidence)]
    decisive, status = next((finding, finding.status) for finding in findings if finding.status)
    findings.sort(key=lambda finding: finding is not decisive)
    return LicenseVerdict(
        declared=evidence.declared or NOASSERTION,
        detected=tuple(sorted({t for grant in evidence.grants for t in terms(grant.expression)})),
        concluded=decisive.concluded,
        status=status,
        reasons=tuple(dict.fromkeys(finding.reason for finding in findings)),
        dataset_terms=dataset_terms or NOASSERTION,
        explanation=" ".join(finding.explanation for finding in findings),
        statements=statements or (),
    )
