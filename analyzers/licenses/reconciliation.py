"""From a row's declaration and a file's statements to one verdict."""

from collections.abc import Sequence
from functools import lru_cache

from mirror.analyzers.licenses.evidence import LicenseEvidence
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
    borrowed = tuple(origin for origin in origins if origin.license)
    return _reconcile(declared, stated, dataset_terms, borrowed)


# Nearly all rows of a dataset bring the same evidence: none.
@lru_cache(maxsize=256)
def _reconcile(
    declared: str | None,
    statements: tuple[LicenseStatement, ...] | None,
    dataset_terms: str | None,
    borrowed: tuple[Origin, ...],
) -> LicenseVerdict:
    evidence = LicenseEvidence(declared, statements or (), dataset_terms, borrowed)
    rules = (without_source,) if statements is None else RULES
    reasons = [reason for rule in rules for reason in rule(evidence)]
    decisive, status = next((reason, reason.status) for reason in reasons if reason.status)
    reasons.sort(key=lambda reason: reason is not decisive)
    return LicenseVerdict(
        declared=evidence.declared or NOASSERTION,
        detected=tuple(sorted(evidence.granted)),
        concluded=decisive.concluded,
        status=status,
        reasons=tuple(dict.fromkeys(reason.code for reason in reasons)),
        dataset_terms=dataset_terms or NOASSERTION,
        explanation=" ".join(reason.explanation for reason in reasons),
        statements=statements or (),
    )
