"""The provenance workflow: a submission's origins, worked out from the index on each read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

from mirror.analysis.pipeline import upstream_rules
from mirror.analyzers.provenance import RULES_VERSION
from mirror.audit.aligner import Aligner
from mirror.audit.ancestry import UNCOMPARED
from mirror.audit.licenses import IN_DOUBT
from mirror.audit.submission_origins import SubmissionOrigins
from mirror.audit.upstream_origins import UpstreamOrigins
from mirror.db.store import Store
from mirror.results import ProvenanceAudit
from mirror.values.licenses import NOASSERTION, LicenseVerdict
from mirror.values.provenance import Origin
from mirror.values.submissions import Submission

NOT_ANALYZED = "the source is not analysed under the current rules. Run `mirror analyze`"

_MAX_CACHED = 500_000


class Tracer:
    """Finds a submission's origins. It caches what it reads, so make a new one for each report."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._aligner = Aligner(store)
        self._submissions = SubmissionOrigins(store, self._aligner)
        self._upstreams = UpstreamOrigins(store)
        self._match = lru_cache(maxsize=4096)(self._find_matches)
        #: For each parent that has a licence, why that is unsettled. None if it is not.
        self._doubts: dict[str, str | None] = {}

    def trace(self, submission: Submission, *, own_work: bool = True) -> ProvenanceAudit:
        """Without `own_work`, revisions by the same author are not sought, which is far quicker."""
        matched = self._match(submission, own_work)
        if not (parents := _licensed_parents(matched)):
            return matched
        self._settle(parents)
        return replace(matched, origins=self._with_doubts(matched))

    def trace_all(self, submissions: Iterable[Submission]) -> Iterator[ProvenanceAudit]:
        """It also saves the alignments, so that the next audit need not read the sources."""
        with self._aligner.saving():
            yield from map(self.trace, submissions)

    def license(self, submission: Submission) -> LicenseVerdict:
        origins = self.trace(submission, own_work=False).origins
        return self._submissions.facts_of(submission).license(origins)

    @cached_property
    def _upstream_rules(self) -> set[str | None]:
        return set(self.store.upstreams.rules().values())

    @cached_property
    def _is_behind(self) -> bool:
        return self.store.lineage.is_stale() or not self._upstream_rules <= {upstream_rules()}

    def _find_matches(self, submission: Submission, own_work: bool) -> ProvenanceAudit:
        if submission.source is None or submission.section:
            return ProvenanceAudit(submission.id, (), problem=submission.why_no_source)
        digest, findings = submission.source.digest, self.store.findings
        facts = self._submissions.facts_of(submission)
        cited = findings.citations(digest)
        matched = findings.upstream_matches(digest) if self._upstream_rules else None
        upstream = self._upstreams.origins(
            submission,
            matched.findings if matched else (),
            cited.findings if cited else (),
            facts.verdict.statements,
        )
        parents, common_share = self._submissions.origins(facts, upstream, own_work=own_work)
        problems = (
            found.problem if found and found.rules_version == RULES_VERSION else NOT_ANALYZED
            for found in ((cited, matched) if self._upstream_rules else (cited,))
        )
        problem = next(filter(None, problems), NOT_ANALYZED if self._is_behind else None)
        if any(parent.note == UNCOMPARED for parent in parents):
            problem = problem or "a source is damaged. Run `mirror repair`"
        return ProvenanceAudit(submission.id, (*parents, *upstream), common_share, problem)

    def _settle(self, pending: list[str]) -> None:
        """Judge these parents, each after its own. A chain can be too long for recursion."""
        if len(self._doubts) > _MAX_CACHED:
            self._doubts.clear()
        while pending:
            if pending[-1] in self._doubts:
                pending.pop()
                continue
            parent = self.store.submissions.resolve(pending[-1])
            matched = self._match(parent, False)
            if earlier := [one for one in _licensed_parents(matched) if one not in self._doubts]:
                pending += earlier
                continue
            verdict = self._submissions.facts_of(parent).license(self._with_doubts(matched))
            doubt = f"that one's licence has the status {verdict.status} ({verdict.reasons[0]})"
            self._doubts[pending.pop()] = doubt if verdict.status in IN_DOUBT else None

    def _with_doubts(self, matched: ProvenanceAudit) -> tuple[Origin, ...]:
        parents = _licensed_parents(matched)
        return tuple(
            replace(origin, license_doubt=self._doubts[origin.target])
            if origin.target in parents
            else origin
            for origin in matched.origins
        )


def _licensed_parents(matched: ProvenanceAudit) -> list[str]:
    """Those whose licence may not hold. Each is earlier than the source, so there is no cycle."""
    return [
        origin.target
        for origin in matched.origins
        if origin.license not in (None, NOASSERTION)
        and not (origin.upstream or origin.license_doubt)
    ]
