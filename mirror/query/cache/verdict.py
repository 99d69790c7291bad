"""What the cache keeps of a submission's verdicts, and how that is derived."""

from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec

from mirror.audit.provenance import Tracer
from mirror.compliance.dossier import Dossier
from mirror.compliance.terms import Terms
from mirror.db.store import Store
from mirror.query.describe import claim_problems
from mirror.query.standing import shown_claim, standing
from mirror.ranking.rulings import rule
from mirror.values.evidence import Evidence
from mirror.values.licenses import NOASSERTION
from mirror.values.rankings import Hit
from mirror.values.submissions import Submission
from mirror.verify.evidence import claim_evidence, submission_evidence


@dataclass(frozen=True)
class RunVerdict:
    #: Over all its claims.
    best: Evidence
    #: As in its row of a list, which gives the level of the time beside it.
    listed: Evidence
    #: What each claim has, and what it has with none. A filter may select only some claims.
    possible: tuple[Evidence, ...]
    #: The key that this store's own runs counted under.
    own_key: str | None


@dataclass(frozen=True)
class Verdict:
    terms: Terms
    #: How many impossible times and contradicted numbers it has.
    claim_problems: int
    has_source: bool
    #: Whether the index of fingerprints was behind, which gives every source a gap.
    is_provisional: bool
    #: None if it has no run that counts.
    runs: RunVerdict | None = None

    @property
    def evidence(self) -> Evidence:
        return self.runs.best if self.runs else Evidence()


class Deriver:
    """It caches what it reads, so make a new one when facts may have changed."""

    def __init__(self, store: Store) -> None:
        self._store, self._tracer = store, Tracer(store)
        self._is_behind = store.lineage.is_stale()

    def verdict(self, submission: Submission) -> Verdict:
        return self.with_runs(submission, self.without_runs(submission)[0])

    def without_runs(self, submission: Submission) -> tuple[Verdict, list[str]]:
        """Also the ids of the submissions whose doubts it would inherit."""
        dossier = Dossier.of(self._tracer, submission)
        problems = sum(1 for _ in claim_problems(self._store, [submission]))
        has_source = submission.source is not None
        verdict = Verdict(Terms.of(dossier), problems, has_source, has_source and self._is_behind)
        parents = (origin for origin in dossier.matches if not origin.upstream)
        return verdict, [one.target for one in parents if one.license not in (None, NOASSERTION)]

    def with_runs(self, submission: Submission, verdict: Verdict) -> Verdict:
        if not (runs := self._store.runs(submission.id)):
            return verdict
        claims = self._store.submissions.claims(submission.id)
        ruled = rule(submission, claims)
        each = (submission_evidence((), runs), *(claim_evidence(claim, runs) for claim in claims))
        found = RunVerdict(
            best=submission_evidence(claims, runs),
            listed=standing(shown_claim(Hit(submission), ruled), ruled, runs),
            possible=tuple(sorted(set(each), key=str)),
            own_key=self._store.keys.own(),
        )
        return replace(verdict, runs=found)


def encode(verdict: Verdict) -> str:
    return msgspec.json.encode(verdict).decode()


def valid_kinds(store: Store) -> dict[int, Verdict | None]:
    """The verdict of each kind as it holds now, or None where it does not."""
    is_behind, own_key = store.lineage.is_stale(), store.keys.own()

    def valid(verdict: Verdict | None) -> Verdict | None:
        if verdict is None or (verdict.runs and verdict.runs.own_key != own_key):
            return None
        if is_behind and verdict.has_source:
            return replace(verdict, terms=replace(verdict.terms, has_gap=True))
        return None if verdict.is_provisional else verdict

    return {kind: valid(_decode(text)) for kind, text in store.verdicts.kinds().items()}


@lru_cache(maxsize=16_384)
def _decode(text: str | None) -> Verdict | None:
    try:
        return msgspec.json.decode(text, type=Verdict) if isinstance(text, str) else None
    except msgspec.MsgspecError:
        return None
