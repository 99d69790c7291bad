"""What a policy's decision depends on. Many submissions share it, so each is decided once."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from mirror.compliance.decision import decision_on
from mirror.compliance.dossier import Dossier
from mirror.compliance.policy import Policy
from mirror.results import ProvenanceAudit
from mirror.values.licenses import Decision, LicenseStatement, LicenseStatus, LicenseVerdict
from mirror.values.provenance import Origin, OriginKind
from mirror.values.submissions import Content, Submission

_ANY_SOURCE = Submission("", "", "", None, source=Content("", 0))


@dataclass(frozen=True)
class Terms:
    """A dossier without names, lines or quoted text, which only explanations need."""

    status: LicenseStatus
    reasons: tuple[str, ...]
    declared: str
    concluded: str
    candidate: str | None
    dataset_terms: str
    #: The kind, scope and expression of each statement.
    statements: tuple[tuple[str, str, str | None], ...]
    #: The licence of each borrowed part, and whether that is starter code.
    borrowed: tuple[tuple[str | None, bool], ...]
    #: Whether it has a source in which copied code may have been missed.
    has_gap: bool

    @classmethod
    def of(cls, dossier: Dossier) -> Self:
        verdict = dossier.license
        statements = {(one.kind, one.scope, one.expression) for one in verdict.statements}
        borrowed = {(origin.license, origin.is_starter) for origin in dossier.borrowed}
        return cls(
            *(verdict.status, verdict.reasons, verdict.declared, verdict.concluded),
            *(verdict.candidate, verdict.dataset_terms),
            statements=tuple(sorted(statements, key=str)),
            borrowed=tuple(sorted(borrowed, key=str)),
            has_gap=bool(dossier.provenance.problem and dossier.submission.source),
        )


@lru_cache(maxsize=16_384)
def decide_terms(policy: Policy, terms: Terms) -> Decision:
    """By the same rules as `decide`, applied to the least dossier that has these terms."""
    verdict = LicenseVerdict(
        declared=terms.declared,
        detected=(),
        concluded=terms.concluded,
        status=terms.status,
        reasons=terms.reasons,
        dataset_terms=terms.dataset_terms,
        explanation="",
        statements=tuple(LicenseStatement(*one, 1, 1, "") for one in terms.statements),
        candidate=terms.candidate,
    )
    origins = tuple(
        Origin(OriginKind.DERIVED, "", (), license=license, is_starter=is_starter)
        for license, is_starter in terms.borrowed
    )
    traced = ProvenanceAudit("", origins, problem="a gap" if terms.has_gap else None)
    return decision_on(policy, Dossier(_ANY_SOURCE, verdict, traced))
