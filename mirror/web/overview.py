"""The store at a glance: exact counts of facts, and the verdicts on an even sample."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from mirror.audit.provenance import Tracer
from mirror.db.store import Store
from mirror.query.describe import claim_problems
from mirror.results import ClaimAudit
from mirror.values.evidence import Level
from mirror.values.licenses import LicenseStatus
from mirror.verify.evidence import submission_evidence

#: A licence verdict needs the source's provenance, which is too slow to trace for a whole store.
SAMPLE = 400


@dataclass(frozen=True)
class Overview:
    """The fields from `audited` on are of the sample. The others are of the whole store."""

    submissions: int
    with_source: int
    taken_down: int
    upstreams: tuple[str, ...]
    evidence: Mapping[Level, int]
    #: Their ids.
    disputed: tuple[str, ...]
    audited: int
    is_sampled: bool
    statuses: Mapping[LicenseStatus, int]
    #: The most frequent first.
    reasons: Mapping[str, int]
    dataset_terms: Mapping[str, int]
    claim_problems: tuple[ClaimAudit, ...]


def overview(store: Store) -> Overview:
    boards, tracer = store.rankings.boards(), Tracer(store)
    sample = list(store.search.sample(SAMPLE))
    total = max(sum(board.submissions for board in boards), len(sample))
    verdicts = [tracer.license(submission) for submission in sample]
    statuses = Counter(verdict.status for verdict in verdicts)
    reasons = Counter(code for verdict in verdicts for code in verdict.reasons)
    standings = {
        name: submission_evidence(store.submissions.claims(name), store.runs(name))
        for name in store.run_subjects()
    }
    levels = Counter(evidence.level for evidence in standings.values())
    levels[Level.REPORTED] += total - len(standings)
    return Overview(
        submissions=total,
        with_source=sum(board.with_source for board in boards),
        taken_down=len(store.takedowns.remains()),
        upstreams=tuple(store.upstreams.rules()),
        evidence={level: levels[level] for level in Level},
        disputed=tuple(name for name, evidence in standings.items() if evidence.disputed),
        audited=len(sample),
        is_sampled=len(sample) < total,
        statuses={status: statuses[status] for status in LicenseStatus},
        reasons=dict(reasons.most_common()),
        dataset_terms=dict(Counter(verdict.dataset_terms for verdict in verdicts).most_common()),
        claim_problems=tuple(claim_problems(store, sample)),
    )
