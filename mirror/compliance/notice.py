"""The notice file: everyone who is owed credit for a source, and on what terms."""

from collections.abc import Iterable, Iterator

from mirror.analyzers.licenses.expressions import is_custom, terms
from mirror.compliance.dossier import Dossier
from mirror.compliance.duties import (
    KERNELBOT_TERMS_URL,
    dataset_credit,
    duties,
    link,
    standard_text,
)
from mirror.compliance.policy import USES
from mirror.output.text import lines, safe
from mirror.values.licenses import KERNELBOT_TERMS, NOASSERTION, LicenseStatus, grants_in
from mirror.values.provenance import Origin

LICENSE_FOLDER = "LICENSES"


def warning(dossier: Dossier) -> str | None:
    """A warning that the source may not be free to use, or None if its licence is settled."""
    verdict = dossier.license
    if verdict.status is LicenseStatus.RESTRICTED:
        return f"The source is under custom terms, {verdict.concluded}. Read them before any use."
    if dossier.is_settled:
        return None
    whole_file = any(grant.scope == "file" for _, grant in grants_in(verdict.statements))
    if whole_file or verdict.declared != NOASSERTION:
        return "The licence is not settled. Have it reviewed before you ship or train on this."
    return (
        "The author's own grant is unknown. Neither a dataset's terms nor the licence of one part "
        "of the file can replace it. Ask the author before you ship or train on this."
    )


def owed_identifiers(dossier: Dossier) -> list[str]:
    """The licences and exceptions whose texts or links go with the source."""
    named = {*dossier.licenses, *terms(dossier.dataset_license or NOASSERTION)}
    return sorted({part for term in named for part in term.split(" WITH ")} - {NOASSERTION})


def notice(dossier: Dossier, file_name: str) -> str:
    """The NOTICE file. All but headings is indented, so no name or quotation can pose as one."""
    sections = {
        f"NOTICE for {file_name}": _identity(dossier),
        "Licence": _license(dossier),
        "Copyright lines in the source": dossier.copyrights,
        "Code that matches other work": _origin_lines(dossier.borrowed),
        "Cited in the source's comments (not compared with its code)": (
            f"{citation.target} ({lines(citation.lines)})" for citation in dossier.citations
        ),
        "Dataset": _dataset(dossier),
        "Duties": (f"- {duty}" for duty in duties(dossier, dossier.licenses, USES)),
        "Licence texts": map(_text_or_link, owed_identifiers(dossier)),
    }
    bodies = {
        heading: "".join(f"  {safe(line)}".rstrip() + "\n" for line in body).rstrip()
        for heading, body in sections.items()
    }
    return "\n".join(f"{heading}\n\n{body}\n" for heading, body in bodies.items() if body)


def matching_lines(origin: Origin) -> str:
    ours, theirs = lines(origin.lines, None), lines(origin.target_lines, None)
    return f"Matching code: {ours} of this source, and {theirs} of the other."


def _identity(dossier: Dossier) -> Iterator[str]:
    submission = dossier.submission
    facts = {
        "Submission": submission.id,
        "Author": submission.author or "not named",
        "Submitted": submission.submitted and submission.submitted.date().isoformat(),
        "File name": submission.file_name,
        "Content": submission.source and f"{submission.source.digest}, unchanged",
    }
    return (f"{name + ':':<12}{value}" for name, value in facts.items() if value)


def _license(dossier: Dossier) -> Iterator[str]:
    verdict = dossier.license
    if said := warning(dossier):
        yield from (f"WARNING: {said}", "")
    yield f"Concluded: {verdict.concluded} ({verdict.status})"
    yield verdict.explanation
    if " OR " in verdict.concluded:
        yield "Where the licence says OR, choose one. Only the duties of your choice apply."
    if dossier.provenance.problem:
        yield f"The credits may be incomplete: {dossier.provenance.problem}."


def _origin_lines(origins: Iterable[Origin]) -> Iterator[str]:
    quoted: dict[str, str] = {}
    for origin in origins:
        yield origin.target + (f", by {origin.author}" if origin.author else "")
        if origin.lines:
            yield f"  {matching_lines(origin)}"
        known = origin.license not in (None, NOASSERTION)
        yield f"  Licence: {origin.license if known else 'unknown'}"
        if origin.note:
            yield f"  {origin.note}"
        file = origin.upstream
        if file and (place := " at ".join(filter(None, (file.url, file.commit)))):
            yield f"  From {place}"
        yield from (f"  {line}" for line in origin.copyrights)
        if file and file.notice in quoted:
            yield f"  Its notice is the same as that of {quoted[file.notice]}, above."
        elif file and file.notice:
            quoted[file.notice] = origin.target
            yield "  Its notice:"
            yield from (f"  | {line.expandtabs()}" for line in file.notice.splitlines())
        yield ""


def _dataset(dossier: Dossier) -> Iterator[str]:
    dataset_terms = dossier.license.dataset_terms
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
