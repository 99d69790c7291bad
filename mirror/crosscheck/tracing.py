"""One table's rows, traced to the files that they cite."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mirror.crosscheck.cells import named_by, trace_cell
from mirror.crosscheck.files import Cited, Files, Kernel
from mirror.crosscheck.verdicts import Verdict, Verdicts
from mirror.readers.reports.columns import Column, Statistic
from mirror.readers.reports.documents import Document
from mirror.readers.reports.sections import Row, Section
from mirror.readers.reports.units import Kind
from mirror.values.benchmarks import Support

#: Cells times kernels, for one table.
MAX_COMPARISONS = 2_000_000

_SAID_OF_TIMES = {
    Statistic.MEDIAN: re.compile(r"\bmedians?\b", re.IGNORECASE),
    Statistic.LEAST: re.compile(r"\b(?:minimum|best of|fastest of|min of)\b", re.IGNORECASE),
    Statistic.TOTAL: re.compile(r"\btimes are (?:the )?totals?\b", re.IGNORECASE),
}


@dataclass
class Tracing:
    verdicts: Verdicts = field(default_factory=dict)
    #: What is wrong with each line's citation.
    problems: dict[int, str] = field(default_factory=dict)
    #: The files that were found, and the kernel of each cell where it is certain.
    files: list[Cited] = field(default_factory=list)
    kernels: dict[tuple[int, int], Kernel] = field(default_factory=dict)


def unnamed_statistics(document: Document) -> list[Statistic]:
    """A time is an average, unless its header or the prose says otherwise."""
    said = [
        statistic
        for statistic, pattern in _SAID_OF_TIMES.items()
        if any(pattern.search(line.text.plain) for line in document.prose)
    ]
    return [Statistic.AVERAGE, *said]


def trace_section(
    section: Section, nearby: Sequence[str], files: Files, unnamed: Sequence[Statistic]
) -> Tracing:
    """`nearby` has the files that the prose under the table's heading names."""
    tracing, budget = Tracing(), MAX_COMPARISONS
    is_cited = any(row.cites for row in section.rows)
    seen: dict[str, Cited] = {}
    for row in section.rows:
        if is_cited and not (row.cites or row.is_summary):
            tracing.problems[row.line] = "cites no profiler file, though other rows of its table do"
        cited = [files.cited(each) for each in (row.cites if is_cited else nearby)]
        seen |= {each.name: each for each in cited}
        if is_cited and (faults := [each for each in cited if each.lack and each.is_fault]):
            tracing.problems[row.line] = f"cites {faults[0].name}, which {faults[0].lack}"
        for column in () if row.is_summary else _traceable(section, row):
            own = [files.cited(each) for each in row.cells[column.index].cites] or cited
            place = row.line, column.index
            if (budget := budget - sum(len(each.kernels) for each in own)) < 0:
                tracing.verdicts[place] = Verdict(
                    Support.NOT_TRACED, "there is too much to compare"
                )
            elif own:
                verdict, kernel = _trace(section, row, column, own, unnamed)
                tracing.verdicts[place] = verdict
                tracing.kernels |= {place: kernel} if kernel else {}
    tracing.files = [each for each in seen.values() if each.sections]
    return tracing


def _traceable(section: Section, row: Row) -> Iterator[Column]:
    kinds = (Kind.TIME, Kind.CALLS, Kind.UNKNOWN)
    return (each for each in section.columns if each.kind in kinds and each.index in row.numbers)


def _trace(
    section: Section, row: Row, column: Column, cited: Sequence[Cited], unnamed: Sequence[Statistic]
) -> tuple[Verdict, Kernel | None]:
    if column.kind is Kind.UNKNOWN:
        return Verdict(Support.NOT_TRACED, "its unit is unknown. Give --unit"), None
    kernels = [kernel for each in cited for kernel in each.kernels]
    lacking = next((each for each in cited if each.lack), None)
    # A file that is only named near the table need not be about every row.
    if not row.cites and not named_by(row, kernels) and not lacking:
        verdict, kernel = trace_cell(row, column, section.columns, kernels, unnamed)
        if verdict.status is Support.TRACED:
            return verdict, kernel
        return Verdict(Support.NOT_TRACED, "no file that is named near the table gives it"), None
    verdict, kernel = trace_cell(row, column, section.columns, kernels, unnamed)
    if lacking and verdict.status is not Support.TRACED:
        return Verdict(Support.NOT_TRACED, f"{lacking.name} {lacking.lack}"), None
    return verdict, kernel
