"""The notice file: everyone who is owed credit for a source, and on what terms."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from mirror.analyzers.licenses.expressions import is_custom, terms
from mirror.compliance import stand_ins
from mirror.compliance.dossier import Dossier
from mirror.compliance.duties import (
    KERNELBOT_TERMS_URL,
    dataset_credit,
    duties,
    link,
    origin_duties,
    standard_text,
)
from mirror.compliance.holders import lines_by_license
from mirror.compliance.policy import USES
from mirror.output.text import count, lines, safe
from mirror.values.licenses import (
    KERNELBOT_TERMS,
    NOASSERTION,
    LicenseStatus,
    copyright_lines,
    grants_in,
)
from mirror.values.provenance import Origin

LICENSE_FOLDER = "LICENSES"
# The Apache licence is passed on unchanged. The others refer to "the above copyright notice".
_TAKES_NO_HOLDERS = ("Apache-2.0",)

Sections = Mapping[str, Iterable[str]]


@dataclass(frozen=True)
class Shipped:
    """A source as it is vendored. Paths are relative to the notice."""

    dossier: Dossier
    source: bytes
    path: str
    #: The text of each file of ours that goes beside it, by path.
    stand_ins: Mapping[str, str]
    warnings: tuple[str, ...]


def warning(dossier: Dossier) -> str | None:
    """A warning that the source may not be free to use, or None if its licence is settled."""
    verdict = dossier.license
    if verdict.status is LicenseStatus.RESTRICTED:
        return f"The source is under custom terms, {verdict.concluded}. Read them before any use."
    if dossier.is_settled:
        return None
    whole_file = any(grant.scope == "file" for _, grant in grants_in(verdict.statements))
    if whole_file or verdict.repository or verdict.declared != NOASSERTION:
        return "The licence is not settled. Have it reviewed before you ship or train on this."
    return (
        "The author's own grant is unknown. Neither a dataset's terms nor the licence of one part "
        "of the file can replace it. Ask the author before you ship or train on this."
    )


def notice(kernels: Sequence[Shipped]) -> str:
    """The NOTICE file. All but headings is indented, so no name or quotation can pose as one."""
    dossiers = [kernel.dossier for kernel in kernels]
    owed = [duty for dossier in dossiers for duty in duties(dossier, dossier.licenses, USES)]
    quoted: dict[str, str] = {}
    sections: dict[str, Iterable[str]]
    if len(kernels) == 1:
        title = f"NOTICE for {kernels[0].path}"
        sections = {title: _identity(dossiers[0]), **_credits(kernels[0], quoted)}
    else:
        sections = {f"NOTICE for {count(len(kernels), 'kernel')}": _contents(kernels)}
        for kernel in kernels:
            # These name lines of one source, so they stay with it.
            own = list(origin_duties(kernel.dossier))
            parts = {**_credits(kernel, quoted), "Its own duties": (f"- {duty}" for duty in own)}
            sections[kernel.path] = [*_identity(kernel.dossier), "", *_render(parts)]
        by_source = {duty for dossier in dossiers for duty in origin_duties(dossier)}
        owed = [duty for duty in owed if duty not in by_source]
    sections |= {
        "Dataset": chain(*dict.fromkeys(tuple(_dataset(dossier)) for dossier in dossiers)),
        "Duties": (f"- {duty}" for duty in dict.fromkeys(owed)),
        "Files that mirror added": _added(kernels),
        "Licence texts": map(_text_or_link, _owed_identifiers(kernels)),
    }
    return "\n".join(_render(sections))


def license_files(kernels: Sequence[Shipped]) -> dict[str, str]:
    """By path, each owed text that we have, under the copyright lines that it refers to."""
    holders = lines_by_license(kernel.dossier for kernel in kernels)
    files = {}
    for identifier in _owed_identifiers(kernels):
        if text := standard_text(identifier):
            named = [] if identifier in _TAKES_NO_HOLDERS else holders.get(identifier, [])
            above = "".join(f"{safe(line)}\n" for line in named)
            files[f"{LICENSE_FOLDER}/{identifier}.txt"] = f"{above}\n{text}" if above else text
    return files


def matching_lines(origin: Origin) -> str:
    ours, theirs = lines(origin.lines, None), lines(origin.target_lines, None)
    return f"Matching code: {ours} of this source, and {theirs} of the other."


def _owed_identifiers(kernels: Iterable[Shipped]) -> list[str]:
    """The licences and exceptions whose texts or links go with the sources."""
    named: set[str] = set()
    for kernel in kernels:
        named.update(kernel.dossier.licenses, terms(kernel.dossier.dataset_license or NOASSERTION))
        if kernel.stand_ins:
            named.add(stand_ins.LICENSE)
    return sorted({part for term in named for part in term.split(" WITH ")} - {NOASSERTION})


def _render(sections: Sections) -> Iterator[str]:
    for heading, lines_under in sections.items():
        if body := "\n".join(f"  {safe(line)}".rstrip() for line in lines_under).rstrip():
            yield from (heading, "", *body.split("\n"), "")


def _contents(kernels: Sequence[Shipped]) -> Iterator[str]:
    for kernel in kernels:
        warned = " (see its WARNING)" if kernel.warnings else ""
        yield f"{kernel.path}: {kernel.dossier.license.concluded}{warned}"


def _credits(kernel: Shipped, quoted: dict[str, str]) -> Sections:
    dossier = kernel.dossier
    return {
        "Licence": _license(kernel),
        "Copyright": _copyrights(dossier),
        "Code that matches other work": _origin_lines(dossier, quoted),
        "Cited in the source's comments (the author's word, and no match)": map(
            _citation, dossier.citations
        ),
    }


def _identity(dossier: Dossier) -> Iterator[str]:
    submission = dossier.submission
    facts = {
        "Submission": submission.id,
        "Author": submission.author or "not named",
        "Submitted": submission.submitted and submission.submitted.date().isoformat(),
        "File name": submission.file_name,
        "From": dossier.place,
        "Content": submission.source and f"{submission.source.digest}, unchanged",
    }
    return (f"{name + ':':<12}{value}" for name, value in facts.items() if value)


def _license(kernel: Shipped) -> Iterator[str]:
    verdict, problem = kernel.dossier.license, kernel.dossier.provenance.problem
    for said in kernel.warnings:
        yield from (f"WARNING: {said}", "")
    yield f"Concluded: {verdict.concluded} ({verdict.status})"
    yield verdict.explanation
    if " OR " in verdict.concluded:
        yield "Where the licence says OR, choose one. Only the duties of your choice apply."
    if problem:
        yield f"The credits may be incomplete: {problem}."


def _copyrights(dossier: Dossier) -> Iterator[str]:
    repository = dossier.license.repository
    file = f"the repository's {repository.license_file or 'licence'}" if repository else ""
    groups = {
        "In the source:": copyright_lines(dossier.license.statements),
        f"In {file}:": dossier.repository_copyrights,
        f"In {file}, which may not cover this source:": dossier.candidate_copyrights,
        "Given by the reviewer:": dossier.curated_copyrights,
    }
    for where, found in groups.items():
        if found:
            yield from (where, *(f"  {line}" for line in found))


def _origin_lines(dossier: Dossier, quoted: dict[str, str]) -> Iterator[str]:
    """`quoted` has each notice that the file holds already, with the origin that it is under."""
    for origin in dossier.borrowed:
        yield origin.target + (f", by {origin.author}" if origin.author else "")
        if origin.lines:
            yield f"  {matching_lines(origin)}"
        known = origin.license not in (None, NOASSERTION)
        yield f"  Licence: {origin.license if known else 'unknown'}"
        if origin.note:
            yield f"  {origin.note}"
        if (place := dossier.place_of(origin)) and (place.location or place.commit):
            yield f"  From {place}"
        yield from (f"  {line}" for line in origin.copyrights)
        file = origin.upstream
        if file and file.notice in quoted:
            yield f"  Its notice is the same as that of {quoted[file.notice]}, above."
        elif file and file.notice:
            quoted[file.notice] = origin.target
            yield "  Its notice:"
            yield from (f"  | {line.expandtabs()}" for line in file.notice.splitlines())
        yield ""


def _citation(origin: Origin) -> str:
    cited = f"{origin.target} ({lines(origin.lines)})"
    if file := origin.upstream:
        terms_known = "unknown" if file.license == NOASSERTION else file.license
        return f"{cited}. That is {file.project}:{file.path}, whose licence is {terms_known}."
    return cited


def _added(kernels: Iterable[Shipped]) -> Iterator[str]:
    names = {path.rpartition("/")[2] for kernel in kernels for path in kernel.stand_ins}
    if names:
        yield f"{', '.join(sorted(names))}, beside each KernelBot solution that needs them."
        yield f"They are mirror's own work, under {stand_ins.LICENSE}, and no part of any kernel."


def _dataset(dossier: Dossier) -> Iterator[str]:
    dataset_terms = dossier.license.dataset_terms
    if not dossier.has_dataset:
        return
    yield from dataset_credit(dossier.submission.origin, dataset_terms)
    if dataset_terms != NOASSERTION:
        yield "Those terms cover only the publisher's rights. They are not a grant by the author."


def _text_or_link(identifier: str) -> str:
    if identifier == KERNELBOT_TERMS:
        return f"{identifier}: with the dataset, and at {KERNELBOT_TERMS_URL}"
    if is_custom(identifier):
        return f"{identifier}: custom terms, whose text is not included. Get it from their owner."
    if standard_text(identifier):
        return f"{identifier}: {LICENSE_FOLDER}/{identifier}.txt"
    return f"{identifier}: not included. Add the text from {link(identifier)}"
