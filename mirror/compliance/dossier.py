"""The facts and verdicts on one submission that every compliance answer starts from."""

from dataclasses import dataclass
from typing import Self

from mirror.analyzers.licenses.expressions import normalise, terms
from mirror.audit.licenses import license_verdict
from mirror.audit.provenance import Tracer
from mirror.results import ProvenanceAudit
from mirror.values.licenses import NOASSERTION, LicenseStatus, LicenseVerdict, copyright_lines
from mirror.values.provenance import Origin, OriginKind
from mirror.values.submissions import Submission


@dataclass(frozen=True)
class Dossier:
    submission: Submission
    license: LicenseVerdict
    provenance: ProvenanceAudit

    @classmethod
    def of(cls, tracer: Tracer, submission: Submission, *, own_work: bool = False) -> Self:
        traced = tracer.trace(submission, own_work=own_work)
        return cls(submission, license_verdict(tracer.store, submission, traced.origins), traced)

    @property
    def is_settled(self) -> bool:
        """Whether one licence is known for the whole source."""
        settled = (LicenseStatus.CONCLUDED, LicenseStatus.CURATED, LicenseStatus.RESTRICTED)
        return self.license.status in settled and self.license.concluded != NOASSERTION

    @property
    def copyrights(self) -> tuple[str, ...]:
        return copyright_lines(self.license.statements)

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
    def licenses(self) -> list[str]:
        """Each licence that may apply to the source or a part of it, except the dataset's."""
        verdict = self.license
        stated = (verdict.declared, *verdict.detected)
        named = [
            *((verdict.concluded,) if self.is_settled else stated),
            *(origin.license or NOASSERTION for origin in self.borrowed),
        ]
        return sorted({term for expression in named for term in terms(expression)} - {NOASSERTION})
