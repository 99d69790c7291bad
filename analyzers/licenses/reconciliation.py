"""From a row's declaration and a file's statements to one verdict."""

from collections.abc import Sequence
from functools import lru_cache

from mirror.analyzers.licenses.evidence import LicenseEvidence
from mirror.analyzers.licenses.expressions import terms
from mirror.analyzers.licenses.rules import RULES, without_source
from mirror.values.licenses import NOASSERTION, LicenseStatement, LicenseVerdict
from mirror.values.provenance import Origin
from mirror.values.submissions import Copy


def reconcile(
    declared: str | None,
    statements: Sequence[LicenseStatement] | None,
    dataset_terms: str | None,
    origins: Sequence[Origin] = (),
    repository: Copy | None = None,
) -> LicenseVerdict:
    """Decide a submission's licence. The deciding reason comes first.

    `declared` is the row's raw cell. `statements` is None if the source was not read, and
    `dataset_terms` is None if they are unknown. `repository` is a copy that has a licence.
    """
    stated = None if statements is None else tuple(statements)
    relevant = tuple(origin for origin in origins if origin.license or repository)
    return _reconcile(declared, stated, dataset_terms, relevant, repository)


# Nearly all rows of a dataset bring the same evidence: none.
@lru_cache(maxsize=256)
def _reconcile(
    declared: str | None,
    statements: tuple[LicenseStatement, ...] | None,
    dataset_terms: str | None,
    origins: tuple[Origin, ...],
    repository: Copy | None,
) -> LicenseVerdict:
    evidence = LicenseEvidence(declared, statements or (), dataset_terms, origins, repository)
    rules = (without_source,) if statements is None else RULES
    reasons = [reason for rule in rules for reason in rule(evidence)]
    decisive, status = next((reason, reason.status) for reason in reasons if reason.status)
    reasons.sort(key=lambda reason: reason is not decisive)
    covering = evidence.repository_license
    is_covered = covering and terms(covering) <= terms(decisive.concluded)
    is_open = decisive.concluded == NOASSERTION and not evidence.file_license
    is_doubted = repository and repository.license_doubt
    return LicenseVerdict(
        declared=evidence.declared or NOASSERTION,
        detected=tuple(sorted(evidence.granted)),
        concluded=decisive.concluded,
        status=status,
        reasons=tuple(dict.fromkeys(reason.code for reason in reasons)),
        dataset_terms=dataset_terms or NOASSERTION,
        explanation=" ".join(reason.explanation for reason in reasons),
        statements=statements or (),
        repository=repository if is_open or (is_covered and not is_doubted) else None,
        candidate=covering if is_open else None,
        concerns=decisive.concerns,
    )
