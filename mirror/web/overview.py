"""The store at a glance, from the counts that the cache of verdicts keeps."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from mirror.compliance.policy import read_policy
from mirror.compliance.terms import decide_terms
from mirror.db.store import Store
from mirror.query.cache.reading import CachedVerdicts
from mirror.query.describe import claim_problems
from mirror.results import ClaimAudit
from mirror.values.evidence import Evidence, Level
from mirror.values.licenses import Decision, LicenseStatus
from mirror.verify.evidence import submission_evidence

_MOST_NAMED = 20


@dataclass(frozen=True)
class Overview:
    submissions: int
    with_source: int
    taken_down: int
    upstreams: tuple[str, ...]
    evidence: Mapping[Level, int]
    disputed: int
    #: How many submissions the fields below leave out, since their verdicts are not worked out.
    pending: int
    licenses: Mapping[LicenseStatus, int]
    #: What the policy `permissive` says of shipping.
    policy: Mapping[Decision, int]
    #: The most frequent first.
    reasons: Mapping[str, int]
    dataset_terms: Mapping[str, int]
    claim_problems: int
    first_claim_problems: tuple[ClaimAudit, ...]

    @property
    def caveats(self) -> list[str]:
        said = (
            f"The verdicts of {self.pending:,} of {self.submissions:,} submissions are not worked "
            "out yet, so the counts of licences and impossible times leave them out. "
            "Run `mirror analyze`, or wait for a command that is writing to the store."
        )
        return [said] if self.pending else []


def overview(store: Store) -> Overview:
    cache, permissive = CachedVerdicts(store), read_policy("permissive")
    verdicts, pending = cache.counts()
    total = verdicts.total() + pending
    statuses, decisions = dict.fromkeys(LicenseStatus, 0), dict.fromkeys(Decision, 0)
    reasons, dataset_terms, standings = Counter[str](), Counter[str](), Counter[Evidence]()
    for verdict, number in verdicts.items():
        terms = verdict.terms
        statuses[terms.status] += number
        decisions[decide_terms(permissive, terms)] += number
        reasons.update(dict.fromkeys(terms.reasons, number))
        dataset_terms[terms.dataset_terms] += number
        standings[verdict.evidence] += number
    if pending:
        standings = _standings_afresh(store, total)
    faulty = cache.first(lambda verdict: verdict.claim_problems > 0, _MOST_NAMED)
    return Overview(
        submissions=total,
        with_source=sum(board.with_source for board in store.rankings.boards()),
        taken_down=len(store.takedowns.remains()),
        upstreams=tuple(store.upstreams.rules()),
        evidence={
            level: sum(standings[Evidence(level, disputed)] for disputed in (False, True))
            for level in Level
        },
        disputed=sum(number for evidence, number in standings.items() if evidence.disputed),
        pending=pending,
        licenses=statuses,
        policy=decisions,
        reasons=_most_first(reasons),
        dataset_terms=_most_first(dataset_terms),
        claim_problems=sum(verdict.claim_problems * n for verdict, n in verdicts.items()),
        first_claim_problems=tuple(islice(claim_problems(store, faulty), _MOST_NAMED)),
    )


def _standings_afresh(store: Store, total: int) -> Counter[Evidence]:
    """Levels need no cache, since few submissions have a run."""
    standings = Counter(
        submission_evidence(store.submissions.claims(name), store.runs(name))
        for name in store.run_subjects()
    )
    standings[Evidence()] += total - standings.total()
    return standings


def _most_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
