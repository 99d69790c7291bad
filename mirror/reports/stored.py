"""Stored benchmark reports. Their verdicts are worked out from their bytes, on each read."""

from collections.abc import Iterator

from mirror.db.store import Store
from mirror.kernels.problems.cases import describe_case
from mirror.kernels.problems.floor import SHORTEST
from mirror.output.text import short
from mirror.reports.crosscheck.judging import judge
from mirror.reports.parsing.attachments import base_name
from mirror.reports.parsing.documents import Document, read_document
from mirror.results import ClaimAudit
from mirror.values.benchmarks import AttachedFile, Benchmark, Support
from mirror.values.claims import Claim
from mirror.values.submissions import Submission


def benchmark_of(store: Store, submission: Submission) -> Benchmark | None:
    """None for a kernel, a report that was taken down, and a table no longer read as results."""
    if submission.section is None or submission.source is None:
        return None
    content = store.sources.read(submission.source.digest)
    document = read_document(content)
    if submission.section > len(document.sections):
        return None
    return judge(submission, content, _files(store, submission, document))


def files_of(store: Store, section: Submission) -> list[AttachedFile]:
    """Those that its report's numbers are checked against."""
    document = _document(store, section)
    return _files(store, section, document) if document else []


def section_names(store: Store, section: Submission) -> dict[str, str]:
    """A name for each section of its report, by id and from the top."""
    if (document := _document(store, section)) is None:
        return {}
    names = {
        place: f"{place}. {short(table.toolchain or table.title or f'From line {table.line}')}"
        for place, table in enumerate(document.sections, 1)
    }
    stored = store.submissions.sections_beside(section)
    return {other.id: names[other.section] for other in stored if other.section in names}


def _document(store: Store, section: Submission) -> Document | None:
    return read_document(store.sources.read(section.source.digest)) if section.source else None


def _files(store: Store, section: Submission, document: Document) -> list[AttachedFile]:
    files = store.attachments.of(section.source.digest) if section.source else []
    lacking = set(map(base_name, document.cites)) - {base_name(file.name) for file in files}
    return files + store.attachments.imported_apart(section.origin, lacking)


def section_claims(submission: Submission, content: bytes) -> list[Claim]:
    """A section's times as claims. Their mode keeps them unranked, as their method is unknown."""
    document = read_document(content)
    if (submission.section or 1) > len(document.sections):
        return []
    benchmark = judge(submission, content, ())
    # A profiler times the host's calls too, which can be shorter than any kernel.
    least = SHORTEST if document.is_profile else 0
    return [
        Claim(
            gpu=benchmark.gpu,
            seconds=row.seconds,
            case=describe_case(row.shape) if row.label.startswith("(") and row.shape else row.label,
            mode="benchmark",
        )
        for row in benchmark.rows
        if row.seconds and row.seconds >= least
    ]


def findings(name: str, benchmark: Benchmark) -> Iterator[ClaimAudit]:
    for row in (*benchmark.rows, *benchmark.supporting):
        place, label = f"{row.file}, line {row.line}", short(row.label)
        if row.problem:
            yield ClaimAudit(name, f"{place}: {label} {row.problem}")
        for figure in row.figures:
            if figure.status is Support.CONTRADICTED:
                subject = f"{short(figure.column)} {figure.printed} of {label}"
                yield ClaimAudit(name, f"{place}: {subject} is contradicted: {figure.reason}")
