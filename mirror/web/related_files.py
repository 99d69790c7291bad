"""The files that a submission's page rests on, besides its source."""

from dataclasses import dataclass
from enum import StrEnum

from mirror.analyzers.provenance.text import text_hash
from mirror.db.store import Store
from mirror.reports.stored import files_of
from mirror.results import SubmissionReport
from mirror.values.provenance import OriginKind, UpstreamFile
from mirror.values.submissions import Content


class Role(StrEnum):
    PROFILE = "profile"
    PROBLEM = "problem"
    UPSTREAM = "upstream"


@dataclass(frozen=True)
class RelatedFile:
    role: Role
    name: str
    content: bytes
    upstream: UpstreamFile | None = None

    @property
    def digest(self) -> str:
        return Content.of(self.content).digest


def related_file(store: Store, report: SubmissionReport, digest: str) -> RelatedFile | None:
    """None unless the report leads to it, so that a digest opens nothing else in the store."""
    if report.benchmark:
        return next((file for file in profiles(store, report.id) if file.digest == digest), None)
    if report.reference and report.reference.digest == digest:
        problem = store.reference(store.submissions.resolve(report.id))
        return RelatedFile(Role.PROBLEM, problem.name, problem.source) if problem else None
    for origin in report.origins:
        if (file := origin.upstream) and file.digest == digest and origin.kind != OriginKind.CITED:
            content = upstream_source(store, file)
            return RelatedFile(Role.UPSTREAM, origin.target, content, file) if content else None
    return None


def profiles(store: Store, section_id: str) -> list[RelatedFile]:
    """The files that a report's numbers are checked against, oldest first."""
    files = files_of(store, store.submissions.resolve(section_id))
    return [RelatedFile(Role.PROFILE, file.name, file.content) for file in files]


def upstream_source(store: Store, file: UpstreamFile) -> bytes | None:
    """None for the text of a source that was taken down, whatever its line endings."""
    content = store.upstreams.content(file)
    is_gone = content and text_hash(content) in store.takedowns.text_hashes()
    return None if is_gone else content
