"""The provenance workflow: a submission's origins, worked out from the index on each read."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial

from mirror.analysis.pipeline import upstream_rules
from mirror.analyzers.licenses.notices import lacks_notice
from mirror.analyzers.provenance import RULES_VERSION
from mirror.audit.ancestry import Ancestry, Parent
from mirror.audit.licenses import license_statements, license_verdict, uncurated_verdict
from mirror.audit.upstream_origins import UpstreamOrigins
from mirror.db.sources import author_of
from mirror.db.store import Store
from mirror.results import ProvenanceAudit
from mirror.values.licenses import NOASSERTION, LicenseStatement, LicenseVerdict, copyright_lines
from mirror.values.provenance import Holder, Origin, Sketch, share_of
from mirror.values.submissions import Submission

NOT_ANALYZED = "the source is not analysed under the current rules. Run `mirror analyze`"


class Tracer:
    """Finds a submission's origins. It caches what it reads, so make a new one for each report."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._ancestry = Ancestry(store)
        self._upstreams = UpstreamOrigins(store)
        self._parent = lru_cache(maxsize=50_000)(self._read_parent)

    def trace(self, submission: Submission, *, own_work: bool = True) -> ProvenanceAudit:
        """Without `own_work`, revisions by the same author are not sought, which is far quicker."""
        if submission.source is None or submission.section:
            return ProvenanceAudit(submission.id, (), problem=submission.why_no_source)
        digest, findings = submission.source.digest, self.store.findings
        statements = license_statements(self.store, submission) or ()
        cited = findings.citations(digest)
        matched = findings.upstream_matches(digest) if self._upstream_rules else None
        upstream = self._upstreams.origins(
            submission,
            matched.findings if matched else (),
            cited.findings if cited else (),
            statements,
        )

        parents: Iterable[Parent] = ()
        common_share = 0.0
        if sketched := self.store.lineage.sketch(submission.id):
            common_share = self._ancestry.common_share(sketched[1])
            parents = self._parents(submission, *sketched, statements, upstream, own_work)

        problems = (
            found.problem if found and found.rules_version == RULES_VERSION else NOT_ANALYZED
            for found in ((cited, matched) if self._upstream_rules else (cited,))
        )
        origins = (
            *(self._from_parent(submission, parent, statements) for parent in parents),
            *upstream,
        )
        problem = next(filter(None, problems), NOT_ANALYZED if self._is_behind else None)
        return ProvenanceAudit(submission.id, origins, round(common_share, 3), problem)

    def license(self, submission: Submission) -> LicenseVerdict:
        origins = self.trace(submission, own_work=False).origins
        return license_verdict(self.store, submission, origins)

    @cached_property
    def _upstream_rules(self) -> set[str | None]:
        return set(self.store.upstreams.rules().values())

    @cached_property
    def _is_behind(self) -> bool:
        return self.store.lineage.is_stale() or not self._upstream_rules <= {upstream_rules()}

    def _parents(
        self,
        submission: Submission,
        holder: Holder,
        sketch: Sketch,
        statements: Sequence[LicenseStatement],
        upstream: Sequence[Origin],
        own_work: bool,
    ) -> Iterable[Parent]:
        ancestry = self._ancestry
        identical = ancestry.identical(holder, sketch)
        first = identical or (ancestry.own(holder, sketch) if own_work else None)
        others = ancestry.of_others(
            holder,
            sketch,
            explained=[span for origin in upstream if origin.share for span in origin.lines],
            except_author=author_of(identical.submission) if identical else None,
            is_notice_owed=partial(self._lacks_notice_of, submission, statements),
        )
        found = (*filter(None, [first]), *others, *ancestry.taken_down(holder, sketch))
        return {parent.submission.id: parent for parent in found}.values()

    def _lacks_notice_of(
        self, submission: Submission, statements: Sequence[LicenseStatement], parent_id: str
    ) -> bool:
        parent, verdict = self._parent(parent_id)
        if not verdict.statements:
            return False
        # A licence that only the parent's row declares is not a notice to keep. Authors may change
        # their own licence, but a copyright line that goes missing may have been someone else's.
        is_stated = verdict.detected and not _same_author(submission, parent)
        stated = verdict.concluded if is_stated else NOASSERTION
        return lacks_notice(statements, stated, copyright_lines(verdict.statements))

    def _from_parent(
        self, submission: Submission, parent: Parent, statements: Sequence[LicenseStatement]
    ) -> Origin:
        other, verdict = self._parent(parent.submission.id)
        same_author = _same_author(submission, other)
        notice_missing = self._lacks_notice_of(submission, statements, other.id)
        has_terms = notice_missing or not (same_author or parent.doubt)
        note = None if same_author else parent.doubt
        if other.source is None:
            note = other.why_no_source
        if not (note or (submission.submitted and other.submitted)):
            note = "a date is missing, so it is not known which came first"
        return Origin(
            kind=parent.kind,
            target=other.id,
            lines=tuple(fragment.lines for fragment in parent.fragments),
            target_lines=tuple(fragment.target_lines for fragment in parent.fragments),
            share=share_of(parent.fragments) if parent.fragments else None,
            license=verdict.concluded if has_terms else None,
            notice_missing=notice_missing,
            author=other.author,
            same_author=same_author,
            copyrights=copyright_lines(verdict.statements) if has_terms else (),
            note=note,
        )

    def _read_parent(self, parent_id: str) -> tuple[Submission, LicenseVerdict]:
        parent = self.store.submissions.resolve(parent_id)
        # The child is traced to the parent's origins too. Here they only tell a stale curation.
        if parent.source and self.store.curations.of(parent.id, parent.source.digest):
            return parent, self.license(parent)
        # An export's verdict on the parent rests on those origins, so it is left out with them.
        return parent, uncurated_verdict(self.store, parent, ())


def _same_author(one: Submission, other: Submission) -> bool | None:
    """None if that is unknown. User ids can be compared only within one export."""
    is_same_export = (one.origin, one.export) == (other.origin, other.export)
    if one.author_key and other.author_key and is_same_export:
        return one.author_key == other.author_key
    return None
