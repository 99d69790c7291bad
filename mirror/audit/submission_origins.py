"""A source's origins among the submissions, with the terms that each one brings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from mirror.analyzers.licenses.compatibility import is_permissive
from mirror.analyzers.licenses.expressions import terms
from mirror.analyzers.licenses.notices import lacks_notice, license_file_of
from mirror.audit.ancestry import UNCOMPARED, Ancestry, Parent
from mirror.audit.authorship import (
    first_in_others_folder,
    is_in_library,
    may_precede,
    same_author,
    wrote_file,
)
from mirror.audit.licenses import uncurated_verdict
from mirror.audit.rights import rights_of
from mirror.db.sources import author_of
from mirror.db.store import Store
from mirror.output.text import short
from mirror.values.licenses import NOASSERTION, LicenseStatement, LicenseVerdict
from mirror.values.provenance import Holder, Origin, OriginKind, Rights, Sketch, Span, share_of
from mirror.values.submissions import Copy, Submission


@dataclass(frozen=True)
class _Child:
    """The submission whose origins are sought."""

    submission: Submission
    #: By its own evidence.
    verdict: LicenseVerdict
    #: The notices that it keeps, in the source or in its repository's licence file.
    notices: Sequence[LicenseStatement]
    upstream: Sequence[Origin]
    cited: frozenset[str]

    @property
    def claims_license(self) -> bool:
        return self.verdict.concluded != NOASSERTION

    @property
    def relies_on_repository(self) -> bool:
        return "REPOSITORY_LICENSE" in self.verdict.reasons


class SubmissionOrigins:
    """It caches what it reads, so make a new one for each report."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._ancestry = Ancestry(store)
        self._kept = {gone.digest: gone.kept.rights for gone in store.takedowns.remains()}
        self._parent = lru_cache(maxsize=50_000)(self._read_parent)
        self._restricted_files = lru_cache(maxsize=16)(self._read_restricted_files)
        self._get = lru_cache(maxsize=50_000)(store.submissions.resolve)
        self._copies = lru_cache(maxsize=50_000)(self._read_copies)
        self._is_collected = lru_cache(maxsize=50_000)(self._read_is_collected)
        self._credits = lru_cache(maxsize=50_000)(self._read_credits)

    def origins(
        self,
        submission: Submission,
        statements: Sequence[LicenseStatement],
        upstream: Sequence[Origin],
        *,
        own_work: bool,
    ) -> tuple[list[Origin], float]:
        """Also the share of the source that many authors have."""
        if not (sketched := self._store.lineage.sketch(submission.id)):
            return [], 0.0
        verdict = uncurated_verdict(self._store, submission, ())
        notices = [
            *statements,
            *(license_file_of(verdict.repository) if verdict.repository else ()),
        ]
        cited = frozenset(one.target for one in upstream if one.kind is OriginKind.CITED)
        child = _Child(submission, verdict, notices, [one for one in upstream if one.share], cited)
        parents = {
            found.submission.id: found for found in self._parents(child, *sketched, own_work)
        }
        origins = [self._origin(child, parent) for parent in parents.values()]
        return origins, round(self._ancestry.common_share(sketched[1]), 3)

    def _parents(
        self, child: _Child, holder: Holder, sketch: Sketch, own_work: bool
    ) -> Iterator[Parent]:
        ancestry = self._ancestry
        identical = ancestry.identical(holder, sketch)
        if first := identical or (ancestry.own(holder, sketch) if own_work else None):
            yield first
        others = ancestry.of_others(
            holder,
            sketch,
            explained=partial(self._explained, child),
            except_author=author_of(identical.submission) if identical else None,
            is_binding=partial(self._is_binding, child),
            terms_of=self._terms_of,
            claims_license=child.claims_license,
        )
        yield from (
            parent
            for parent in others
            if not identical or parent.submission != identical.submission
        )
        if child.claims_license:
            explained = [span for origin in child.upstream for span in origin.lines]
            yield from ancestry.rivals(
                holder, sketch, self._rivals(child, holder, sketch), explained
            )
            removed = ancestry.taken_down_later(holder, sketch)
            yield from (one for one in removed if self._is_rival(child, one.submission.id))
        yield from ancestry.taken_down(holder, sketch, claims_license=child.claims_license)

    def _explained(self, child: _Child, parent_id: str) -> list[Span]:
        """An upstream cannot free code that it got after a submission had it."""
        parent, rights = self._parent(parent_id)
        since = parent.submitted if rights.is_restricted or child.claims_license else None
        return [
            span
            for origin in child.upstream
            if not (since and origin.first_date and since < origin.first_date)
            for span in origin.lines
        ]

    def _is_binding(self, child: _Child, parent_id: str) -> bool:
        """Whether its terms follow its text, however common that is and whoever has it."""
        parent, rights = self._parent(parent_id)
        if self._lacks_notice(child, parent, rights):
            return True
        if self._is_own(child, parent):
            return bool(_dropped(child, rights) or self._dropped_credits(child, parent))
        return rights.is_restricted or self._only_collected(child, parent)

    def _terms_of(self, parent_id: str) -> tuple[Rights, frozenset[str]]:
        parent, rights = self._parent(parent_id)
        return rights, self._credits(parent)

    def _dropped_credits(self, child: _Child, parent: Submission) -> list[str]:
        """Deleting a credit does not bring the code under the repository's licence."""
        return sorted(self._credits(parent) - child.cited) if child.relies_on_repository else []

    def _only_collected(self, child: _Child, other: Submission) -> bool:
        """Whether the child claims a licence for what its author kept as someone else's."""
        if not (child.claims_license and same_author(child.submission, other)):
            return False
        if self._is_collected(other) and not self._is_collected(child.submission):
            return True
        # An author can change the licence file, but a second one marks a part as somebody else's.
        ours = child.verdict.repository
        return ours is not None and any(
            copy.location == ours.location
            and copy.license not in (None, ours.license)
            and not is_permissive(copy.license or "")
            and (copy.license_file != ours.license_file or is_in_library(other))
            for copy in self._copies(other)
        )

    def _is_own(self, child: _Child, other: Submission) -> bool | None:
        if self._only_collected(child, other):
            return None
        return self._same_author(child.submission, other)

    def _rivals(self, child: _Child, holder: Holder, sketch: Sketch) -> dict[Holder, set[int]]:
        """Submissions that sort later but may be earlier, and whose terms would then matter."""
        shared = self._ancestry.later_holders(holder, sketch)
        if not child.submission.number:
            for other, hashes in self._restricted_files(holder.author_digest).items():
                if other > holder:
                    shared[other] = hashes.intersection(sketch.hashes)
        return {other: keys for other, keys in shared.items() if self._is_rival(child, other.id)}

    def _is_rival(self, child: _Child, other_id: str) -> bool:
        is_unordered = may_precede(self._get(other_id), child.submission)
        return is_unordered and not self._is_free(child, other_id)

    def _is_free(self, child: _Child, other_id: str) -> bool:
        """Whether the child's licence would stand even if the other had the code first."""
        other, rights = self._parent(other_id)
        agrees = rights.license == child.verdict.concluded or is_permissive(rights.license)
        return (agrees and not rights.imposed) or self._may_relicense(child, other)

    def _may_relicense(self, child: _Child, other: Submission) -> bool:
        """A library's files count as one author's, but one of them may be a stranger's."""
        return bool(self._is_own(child, other)) and not is_in_library(other)

    def _lacks_notice(self, child: _Child, parent: Submission, rights: Rights) -> bool:
        if rights.is_starter or not (rights.is_stated or rights.copyrights):
            return False
        # A licence that only the parent's row declares is not a notice to keep. Authors may change
        # their own licence, but a copyright line that goes missing may have been someone else's.
        may_change = self._may_relicense(child, parent) or (
            self._is_own(child, parent) and not rights.is_restricted
        )
        is_stated = rights.is_stated and not may_change
        stated = rights.license if is_stated else NOASSERTION
        return lacks_notice(child.notices, stated, rights.copyrights)

    def _origin(self, child: _Child, parent: Parent) -> Origin:
        submission = child.submission
        other, rights = self._parent(parent.submission.id)
        is_own = self._is_own(child, other)
        notice_missing = not parent.is_rival and self._lacks_notice(child, other, rights)
        is_traced = parent.is_common and (child.claims_license or rights.is_restricted)
        dropped = _dropped(child, rights) if is_own else []
        repository = child.verdict.repository
        is_sibling = bool(
            repository
            and (rights.repository, rights.license) == (repository.location, repository.license)
            and not (rights.imposed or self._only_collected(child, other))
        )
        credits = self._dropped_credits(child, other) if is_own or is_sibling else []
        is_others = not (is_own or is_sibling) and (is_traced or not parent.doubt)
        # What it credited went with its text.
        is_gone = other.source is None and child.relies_on_repository
        has_terms = any((notice_missing, dropped, credits, is_gone, is_others, parent.is_rival))

        license, doubt, note = rights.license, None, None if is_own else parent.doubt
        if other.source is None:
            note = other.why_no_source
            doubt = None if license == NOASSERTION else "a takedown may mean that it had no right"
        if dropped:
            lost = "terms that this store cannot name" if NOASSERTION in dropped else dropped[0]
            doubt = f"that one is at least partly under {lost}"
        elif credits:
            doubt = f"that one credits {short(credits[0])!r}, and names no licence for that code"
        may_be_first = parent.is_rival or may_precede(submission, other)
        if (notice_missing or (parent.is_rival and is_own)) and is_in_library(submission):
            notice_missing, doubt = False, "that one has another notice, and either may be the copy"
        if not (note or (submission.submitted and other.submitted)):
            note = "a date is missing, so it is not known which came first"
        is_decisive = parent.is_rival or not (is_own or is_sibling or is_permissive(license))
        if may_be_first and is_decisive and license != NOASSERTION:
            license, doubt = NOASSERTION, f"that one is under {license}, and either may be the copy"
        if parent.is_uncompared:
            # Too little to accuse it of anything, and too much to clear it.
            license, doubt, note, notice_missing = NOASSERTION, UNCOMPARED, UNCOMPARED, False
        copyrights = dict.fromkeys((*rights.copyrights, *rights.other_copyrights))
        return Origin(
            kind=parent.kind,
            target=other.id,
            lines=tuple(fragment.lines for fragment in parent.fragments),
            target_lines=tuple(fragment.target_lines for fragment in parent.fragments),
            share=share_of(parent.fragments) if parent.fragments else None,
            license=license if has_terms else None,
            notice_missing=notice_missing,
            author=other.author,
            same_author=is_own,
            copyrights=tuple(copyrights) if has_terms else (),
            note=note,
            license_doubt=doubt if has_terms else None,
            is_starter=rights.is_starter or (parent.is_common and not has_terms),
        )

    def _same_author(self, one: Submission, other: Submission) -> bool | None:
        if (known := same_author(one, other)) is not None:
            return known
        pairs = ((one, other), (other, one))
        return any(wrote_file(row, self._copies(file)) for row, file in pairs if row.number) or None

    def _read_restricted_files(self, author: str) -> dict[Holder, set[int]]:
        sketched = self._store.lineage.by_author(author)
        return {
            holder: set(sketch.hashes)
            for holder, sketch in list(sketched)
            if self._parent(holder.id)[1].is_restricted or self._is_collected(self._get(holder.id))
        }

    def _read_is_collected(self, submission: Submission) -> bool:
        copies = self._copies(submission)
        # A library's files count as one author's, even those that a fork took over.
        is_doubted = is_in_library(submission) and any(copy.license_doubt for copy in copies)
        return is_doubted or first_in_others_folder(submission, copies) is not None

    def _read_credits(self, submission: Submission) -> frozenset[str]:
        """What it cites, of those citations that keep its repository's licence from covering it."""
        if not (submission.source and self._parent(submission.id)[1].repository):
            return frozenset()
        found = self._store.findings.citations(submission.source.digest)
        cited = (
            Origin(OriginKind.CITED, one.target, ((one.line, one.line),), note=one.text)
            for one in (found.findings if found else ())
        )
        return frozenset(
            origin.target
            for origin in cited
            if uncurated_verdict(self._store, submission, [origin]).candidate
        )

    def _read_copies(self, submission: Submission) -> list[Copy]:
        if submission.number:
            return []
        return self._store.submissions.known([submission.id])[submission.id].copies

    def _read_parent(self, parent_id: str) -> tuple[Submission, Rights]:
        parent = self._get(parent_id)
        return parent, self._kept.get(parent.taken_down or "") or rights_of(self._store, parent)


def _dropped(child: _Child, rights: Rights) -> list[str]:
    """The licences imposed on an author's earlier source that this one leaves out."""
    stated = {term for expression in child.verdict.detected for term in terms(expression)}
    return [license for license in rights.imposed if not terms(license) <= stated]
