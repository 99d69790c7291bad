"""Submissions as the elements of one SPDX document.

SPDX 2.3 gives only a package a declared licence, so a submission is a package that holds one file.
"""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import accumulate
from uuid import uuid4

from spdx_tools.spdx.model.actor import Actor, ActorType
from spdx_tools.spdx.model.checksum import Checksum, ChecksumAlgorithm
from spdx_tools.spdx.model.document import CreationInfo, Document
from spdx_tools.spdx.model.file import File, FileType
from spdx_tools.spdx.model.package import Package, PackagePurpose
from spdx_tools.spdx.model.relationship import Relationship, RelationshipType
from spdx_tools.spdx.model.snippet import Snippet
from spdx_tools.spdx.model.spdx_no_assertion import SpdxNoAssertion
from spdx_tools.spdx.model.spdx_none import SpdxNone
from spdx_tools.spdx.spdx_element_utils import calculate_package_verification_code

from mirror.compliance import stand_ins
from mirror.compliance.dossier import Dossier
from mirror.compliance.duties import duties
from mirror.compliance.file_names import source_name
from mirror.compliance.notice import matching_lines
from mirror.compliance.policy import USES
from mirror.compliance.spdx import supply
from mirror.compliance.spdx.licensing import Licenses
from mirror.compliance.spdx.text import element_id, line, package_name, paragraph
from mirror.output.text import lines
from mirror.values.licenses import NOASSERTION, StatementKind
from mirror.values.provenance import Origin, OriginKind

_DOCUMENT = "SPDXRef-DOCUMENT"
_ONLY_MATCHES = "It holds the code that matches, which may not be the whole of the other."
_NOT_TERMS = (StatementKind.COPYRIGHT, StatementKind.OPAQUE)


class Builder:
    def __init__(self) -> None:
        self._licenses = Licenses()
        self._described: dict[str, Package] = {}
        #: What the described submissions came from.
        self._origins: dict[str, Package] = {}
        #: Each described package, with an origin whose code it holds.
        self._holds: list[tuple[str, str]] = []
        self._files: list[File] = []
        self._snippets: list[Snippet] = []
        self._relationships: list[Relationship] = []

    def __len__(self) -> int:
        """The number of elements."""
        return sum(map(len, (self._described, self._origins, self._files, self._snippets)))

    def add(self, dossier: Dossier, source: bytes | None, path: str | None = None) -> None:
        package = self._package(dossier)
        self._described[package.spdx_id] = package
        self._relate(_DOCUMENT, RelationshipType.DESCRIBES, package.spdx_id)
        if source is None:
            return
        path = path or f"{dossier.submission.id}/{source_name(dossier, source)}"
        file = self._file(dossier, source, path)
        self._files.append(file)
        package.files_analyzed = True
        package.checksums = file.checksums
        package.verification_code = calculate_package_verification_code([file])
        package.license_info_from_files = file.license_info_in_file
        self._relate(package.spdx_id, RelationshipType.CONTAINS, file.spdx_id)
        for origin in dossier.matches:
            target = self._origin(dossier, origin)
            is_copy = origin.kind is OriginKind.IDENTICAL
            kind = RelationshipType.COPY_OF if is_copy else RelationshipType.DESCENDANT_OF
            self._relate(package.spdx_id, kind, target, _match(origin))
            self._holds.append((package.spdx_id, target))
            if origin.upstream:
                self._add_snippets(file, source, origin)

    def add_stand_ins(self, dossier: Dossier, paths: Iterable[str]) -> None:
        """Our own files beside a vendored source, as a package that its package depends on."""
        spdx_id = element_id("StandIns", dossier.submission.id)
        self._origins[spdx_id] = Package(
            spdx_id=spdx_id,
            name="kernel-mirror stand-ins",
            version=version("kernel-mirror"),
            supplier=Actor(ActorType.ORGANIZATION, "kernel-mirror"),
            download_location=SpdxNoAssertion(),
            files_analyzed=False,
            license_declared=self._licenses.expression(stand_ins.LICENSE),
            license_concluded=self._licenses.expression(stand_ins.LICENSE),
            comment=paragraph([f"The files {', '.join(paths)}, which mirror wrote."]),
        )
        self._relate(
            element_id("Package", dossier.submission.id), RelationshipType.DEPENDS_ON, spdx_id
        )

    def build(self) -> Document:
        names = [package.name for package in self._described.values()]
        if not names:
            self._relate(_DOCUMENT, RelationshipType.DESCRIBES, SpdxNone())
        # Tools follow only composition from a described package, and ignore what they do not reach.
        for package_id, target in dict.fromkeys(self._holds):
            if target not in self._described:
                self._relate(package_id, RelationshipType.CONTAINS, target, _ONLY_MATCHES)
        creation = CreationInfo(
            spdx_version="SPDX-2.3",
            spdx_id=_DOCUMENT,
            name=names[0] if len(names) == 1 else f"{len(names)} kernel submissions",
            document_namespace=uuid4().urn,
            creators=[Actor(ActorType.TOOL, f"mirror-{version('kernel-mirror')}")],
            created=datetime.now(UTC).replace(tzinfo=None, microsecond=0),
        )
        others = [package for key, package in self._origins.items() if key not in self._described]
        return Document(
            creation,
            packages=[*self._described.values(), *others],
            files=self._files,
            snippets=self._snippets,
            relationships=self._relationships,
            extracted_licensing_info=self._licenses.definitions(),
        )

    def _package(self, dossier: Dossier) -> Package:
        submission, verdict = dossier.submission, dossier.license
        purpose = PackagePurpose.FILE if submission.section else PackagePurpose.SOURCE
        # The dataset's terms are in no licence field, but their reference is defined all the same.
        self._licenses.expression(dossier.dataset_license)
        return Package(
            spdx_id=element_id("Package", submission.id),
            name=package_name(submission.id),
            **supply.of_submission(submission, dossier.place, dossier.repository_copyrights),
            files_analyzed=False,
            source_info=paragraph(_history(dossier)),
            license_declared=self._licenses.expression(verdict.declared),
            license_concluded=self._licenses.expression(verdict.concluded),
            license_comment=paragraph(_reasoning(dossier)),
            copyright_text=paragraph(dossier.copyrights) or SpdxNoAssertion(),
            attribution_texts=list(map(line, duties(dossier, dossier.licenses, USES))),
            primary_package_purpose=purpose,
        )

    def _file(self, dossier: Dossier, source: bytes, path: str) -> File:
        verdict = dossier.license
        wording = [f"In {dossier.submission.id}:"]
        wording += (found.text for found in verdict.statements if found.kind not in _NOT_TERMS)
        found = [self._licenses.expression(term, wording) for term in verdict.detected]
        return File(
            name=f"./{line(path)}",
            spdx_id=element_id("File", dossier.submission.id),
            checksums=[
                Checksum(ChecksumAlgorithm.SHA1, hashlib.sha1(source).hexdigest()),
                Checksum(ChecksumAlgorithm.SHA256, hashlib.sha256(source).hexdigest()),
            ],
            file_types=[FileType.TEXT if dossier.submission.section else FileType.SOURCE],
            license_concluded=self._licenses.expression(verdict.concluded),
            license_info_in_file=[*dict.fromkeys(found)] or [SpdxNoAssertion()],
            copyright_text=paragraph(dossier.copyrights) or SpdxNoAssertion(),
        )

    def _origin(self, dossier: Dossier, origin: Origin) -> str:
        file = origin.upstream
        # Two submissions may match one file at different commits.
        name = f"{origin.target}@{file.commit}" if file and file.commit else origin.target
        spdx_id = element_id("Upstream" if file else "Package", name)
        if spdx_id not in self._origins:
            wording = [f"In {origin.target}:", *file.notice.splitlines()] if file else []
            sha256 = [file.digest.removeprefix("sha256:")] if file else []
            self._origins[spdx_id] = Package(
                spdx_id=spdx_id,
                name=package_name(f"{file.project}/{file.path}" if file else origin.target),
                **supply.of_origin(dossier, origin),
                files_analyzed=False,
                checksums=[Checksum(ChecksumAlgorithm.SHA256, digest) for digest in sha256],
                license_concluded=self._licenses.expression(origin.license, wording),
                copyright_text=paragraph(origin.copyrights) or SpdxNoAssertion(),
                comment="An origin of a submission that this document describes.",
            )
        return spdx_id

    def _add_snippets(self, file: File, source: bytes, origin: Origin) -> None:
        ends = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
        for here, there in zip(origin.lines, origin.target_lines, strict=True):
            first, last = (min(number, len(ends) - 1) for number in here)
            said = f"Matches {lines([there])} of {origin.target}."
            self._snippets.append(
                Snippet(
                    spdx_id=f"SPDXRef-Snippet-{len(self._snippets) + 1}",
                    file_spdx_id=file.spdx_id,
                    byte_range=(ends[first - 1] + 1, ends[last]),
                    line_range=here,
                    # Similarity grants nothing: the upstream's licence stands on its own package.
                    license_concluded=SpdxNoAssertion(),
                    license_comment=f"That file's licence is {origin.license or NOASSERTION}.",
                    copyright_text=paragraph(origin.copyrights) or SpdxNoAssertion(),
                    comment=line(said),
                )
            )

    def _relate(
        self, one: str, kind: RelationshipType, other: str | SpdxNone, comment: str | None = None
    ) -> None:
        self._relationships.append(Relationship(one, kind, other, comment))


def _history(dossier: Dossier) -> Iterator[str]:
    submission = dossier.submission
    yield f"Submitted to the board {submission.board} of {submission.origin}."
    if dossier.place:
        yield f"Found as {dossier.place}."
    for copy in dossier.copies:
        if copy.location.startswith("hf://"):
            yield f"Its row is in {copy.location}/{copy.path}, at commit {copy.commit}."
    if submission.file_name:
        yield f"Its file was named {submission.file_name}."
    if submission.source is None:
        yield f"{submission.why_no_source.capitalize()}."
    elif dossier.provenance.problem:
        yield f"Its origins may be incomplete: {dossier.provenance.problem}."
    for citation in dossier.citations:
        yield f"It cites {citation.target} on {lines(citation.lines)}. A citation is no match."


def _reasoning(dossier: Dossier) -> Iterator[str]:
    verdict = dossier.license
    yield f"Status {verdict.status} ({', '.join(verdict.reasons)}). {verdict.explanation}"
    yield f"Dataset terms, which are not the author's grant: {verdict.dataset_terms}"


def _match(origin: Origin) -> str | None:
    missing = "Its notice is missing." * origin.notice_missing
    return paragraph([matching_lines(origin) if origin.lines else "", missing, origin.note or ""])
