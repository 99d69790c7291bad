"""The facts on a submission that decide what its copies inherit, each read once."""

from functools import cached_property

from mirror.audit.authorship import first_in_others_folder, is_in_library
from mirror.audit.licenses import uncurated_verdict
from mirror.audit.rights import rights_of
from mirror.db.store import Store
from mirror.values.provenance import Origin, OriginKind, Rights
from mirror.values.submissions import Copy, Submission


class Facts:
    """`kept` is what its tombstone has, if it was taken down."""

    def __init__(self, store: Store, submission: Submission, kept: Rights | None) -> None:
        self._store, self.submission, self._kept = store, submission, kept

    @cached_property
    def rights(self) -> Rights:
        return self._kept or rights_of(self._store, self.submission)

    @cached_property
    def copies(self) -> list[Copy]:
        """Where it was found as a file."""
        if self.submission.number:
            return []
        return self._store.submissions.known([self.submission.id])[self.submission.id].copies

    @cached_property
    def is_collected(self) -> bool:
        """Whether whoever committed it kept it as someone else's code."""
        # A library's files count as one author's, even those that a fork took over.
        if is_in_library(self.submission) and any(copy.license_doubt for copy in self.copies):
            return True
        return first_in_others_folder(self.submission, self.copies) is not None

    @cached_property
    def credits(self) -> frozenset[str]:
        """The targets of those citations that keep its repository's licence from covering it."""
        if not (self.submission.source and self.rights.repository):
            return frozenset()
        found = self._store.findings.citations(self.submission.source.digest)
        cited = (
            Origin(OriginKind.CITED, one.target, ((one.line, one.line),), note=one.text)
            for one in (found.findings if found else ())
        )
        return frozenset(
            origin.target
            for origin in cited
            if uncurated_verdict(self._store, self.submission, [origin]).candidate
        )
