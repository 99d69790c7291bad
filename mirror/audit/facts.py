"""The facts on a submission that decide what its copies inherit, each read once."""

from collections.abc import Sequence
from functools import cached_property

from mirror.audit.authorship import first_in_others_folder, is_in_library
from mirror.audit.licenses import license_verdict, uncurated_verdict
from mirror.audit.rights import rights_from
from mirror.db.store import Store
from mirror.values.curation import Curation
from mirror.values.licenses import LicenseVerdict
from mirror.values.provenance import Origin, OriginKind, Rights
from mirror.values.submissions import Copy, Submission


class Facts:
    """`kept` is what its tombstone has, if it was taken down."""

    def __init__(self, store: Store, submission: Submission, kept: Rights | None) -> None:
        self._store, self.submission, self._kept = store, submission, kept

    @cached_property
    def verdict(self) -> LicenseVerdict:
        """By its own evidence."""
        return uncurated_verdict(self._store, self.submission, ())

    def license(self, origins: Sequence[Origin]) -> LicenseVerdict:
        """Most submissions have nothing that could change their own verdict."""
        if origins or self._curations or self.submission.exported_status:
            return license_verdict(self._store, self.submission, origins)
        return self.verdict

    @cached_property
    def rights(self) -> Rights:
        return self._kept or rights_from(self.submission, self.verdict, self._curations)

    @cached_property
    def has_terms(self) -> bool:
        """If not, it binds only a copy that claims a licence."""
        rights = self.rights
        return any((rights.is_stated, rights.copyrights, rights.is_restricted, rights.repository))

    @cached_property
    def _curations(self) -> list[Curation]:
        source = self.submission.source
        return self._store.curations.of(self.submission.id, source.digest) if source else []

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
