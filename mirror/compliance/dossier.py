"""The facts and verdicts on one submission that every compliance answer starts from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from mirror.analyzers.licenses.expressions import normalise, terms
from mirror.audit.licenses import license_verdict
from mirror.audit.provenance import Tracer
from mirror.compliance.places import Place
from mirror.identity.ids import LOCAL
from mirror.results import ProvenanceAudit
from mirror.values.licenses import (
    KERNELBOT_TERMS,
    NOASSERTION,
    LicenseStatus,
    LicenseVerdict,
    copyright_lines,
)
from mirror.values.provenance import Origin, OriginKind
from mirror.values.submissions import Copy, Known, Submission


@dataclass(frozen=True)
class Dossier:
    submission: Submission
    license: LicenseVerdict
    provenance: ProvenanceAudit
    #: The copyright lines of the curation that is in force.
    curated_copyrights: tuple[str, ...] = ()
    #: By id, the stored facts of this submission and of those that it matches. See `in_full`.
    known: Mapping[str, Known] = field(default_factory=dict)

    @classmethod
    def of(cls, tracer: Tracer, submission: Submission, *, own_work: bool = False) -> Self:
        traced = tracer.trace(submission, own_work=own_work)
        verdict = license_verdict(tracer.store, submission, traced.origins)
        curated = None
        if verdict.status is LicenseStatus.CURATED and submission.source:
            curated = tracer.store.curations.of(submission.id, submission.source.digest)[
                -1
            ].copyright
        return cls(submission, verdict, traced, _lines(curated))

    @classmethod
    def in_full(cls, tracer: Tracer, submission: Submission) -> Self:
        """With what only a notice or an SPDX document needs: places, and the origins' holders."""
        dossier = cls.of(tracer, submission, own_work=True)
        targets = [origin.target for origin in dossier.matches if not origin.upstream]
        known = tracer.store.submissions.known([submission.id, *targets])

        def credited(origin: Origin) -> Origin:
            if not (origin.license and origin.target in targets and origin.target in known):
                return origin
            theirs = cls.of(tracer, known[origin.target].submission).copyrights
            return replace(origin, copyrights=tuple(dict.fromkeys((*origin.copyrights, *theirs))))

        traced = replace(
            dossier.provenance, origins=tuple(map(credited, dossier.provenance.origins))
        )
        return replace(dossier, provenance=traced, known=known)

    @property
    def is_settled(self) -> bool:
        """Whether one licence is known for the whole source."""
        settled = (LicenseStatus.CONCLUDED, LicenseStatus.CURATED, LicenseStatus.RESTRICTED)
        return self.license.status in settled and self.license.concluded != NOASSERTION

    @property
    def copyrights(self) -> tuple[str, ...]:
        """From the source, from its repository's licence file, and from a curation."""
        stated = copyright_lines(self.license.statements)
        return tuple(
            dict.fromkeys((*stated, *self.repository_copyrights, *self.curated_copyrights))
        )

    @property
    def repository_copyrights(self) -> tuple[str, ...]:
        """Empty for a licence that is only a candidate, whose holder may be a stranger."""
        repository = self.license.repository
        return _lines(repository.copyright) if repository and not self.license.candidate else ()

    @property
    def candidate_copyrights(self) -> tuple[str, ...]:
        repository = self.license.repository
        return _lines(repository.copyright) if repository and self.license.candidate else ()

    @property
    def copies(self) -> list[Copy]:
        return self._copies_of(self.submission.id)

    @property
    def place(self) -> Place | None:
        """Where the source was published: where its licence comes from, if that is known."""
        repository = self.license.repository
        return Place.best([repository] if repository else []) or Place.best(self.copies)

    def place_of(self, origin: Origin) -> Place | None:
        if origin.upstream:
            return Place.of(origin.upstream)
        return Place.best(self._copies_of(origin.target))

    @property
    def matches(self) -> list[Origin]:
        return [origin for origin in self.provenance.origins if origin.kind is not OriginKind.CITED]

    @property
    def borrowed(self) -> list[Origin]:
        """The matches that are not known to be the author's own work."""
        return [origin for origin in self.matches if origin.license or not origin.same_author]

    @property
    def citations(self) -> list[Origin]:
        return [origin for origin in self.provenance.origins if origin.kind is OriginKind.CITED]

    @property
    def dataset_license(self) -> str | None:
        """The dataset's terms, if they are an SPDX expression."""
        return normalise(self.license.dataset_terms)

    @property
    def has_dataset(self) -> bool:
        """False for a local import whose only terms, if any, are its repository's licence."""
        repository = None if self.license.candidate else self.license.repository
        own = (NOASSERTION, repository.license if repository else None)
        is_own = self.license.dataset_terms in own and self.license.dataset_terms != KERNELBOT_TERMS
        return not (self.submission.origin == LOCAL and is_own)

    @property
    def own_licenses(self) -> set[str]:
        """Each licence that is concluded, or else stated for the source or by its repository."""
        verdict = self.license
        covering = verdict.repository.license if verdict.repository else None
        stated = (verdict.declared, *verdict.detected, verdict.candidate or covering)
        return _terms((verdict.concluded,) if self.is_settled else stated)

    @property
    def licenses(self) -> list[str]:
        """Each licence that may apply to the source or a part of it, except the dataset's."""
        return sorted(self.own_licenses | _terms(origin.license for origin in self.borrowed))

    def _copies_of(self, submission_id: str) -> list[Copy]:
        known = self.known.get(submission_id)
        # Copies would reveal where a source that was taken down can still be found.
        return known.copies if known and not known.submission.taken_down else []


def _terms(expressions: Iterable[str | None]) -> set[str]:
    return {term for named in filter(None, expressions) for term in terms(named)} - {NOASSERTION}


def _lines(text: str | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, (text or "").split("\n"))))
