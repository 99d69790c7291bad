"""Each table's rows, traced to the files that they cite."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from mirror.reports.crosscheck.cells import name_words, named_by, trace_cell
from mirror.reports.crosscheck.files import CitedFile, CitedFiles, ProfiledKernel
from mirror.reports.crosscheck.verdicts import TOO_LARGE, Verdict, Verdicts
from mirror.reports.parsing.columns import Column, Statistic
from mirror.reports.parsing.documents import Document
from mirror.reports.parsing.sections import Row, Section
from mirror.reports.parsing.units import Kind
from mirror.values.benchmarks import Support

#: Cells times columns times kernels.
MAX_COMPARISONS = 2_000_000

_MAX_SHARED = 20
_TRACEABLE = (Kind.TIME, Kind.CALLS, Kind.UNKNOWN)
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
    files: dict[str, CitedFile] = field(default_factory=dict)
    kernels: dict[tuple[int, int], ProfiledKernel] = field(default_factory=dict)


class SectionTracer:
    def __init__(self, document: Document, files: CitedFiles) -> None:
        self._files, self._budget = files, MAX_COMPARISONS
        self._is_alone = len(document.sections) == 1
        self._headings = [line.number for line in document.prose if line.is_heading]
        #: The files that the prose under each heading names.
        self._named: dict[int, dict[str, None]] = defaultdict(dict)
        for line in document.prose:
            self._named[bisect(self._headings, line.number)] |= dict.fromkeys(line.text.cites)
        everywhere = {path: None for paths in self._named.values() for path in paths}
        self._anywhere = [path for path in everywhere if files.cited(path).kernels]
        # A time is an average, unless its header or the prose says otherwise.
        self._statistics = [Statistic.AVERAGE] + [
            statistic
            for statistic, pattern in _SAID_OF_TIMES.items()
            if any(pattern.search(line.text.plain) for line in document.prose)
        ]

    def trace(self, section: Section) -> Tracing:
        tracing = Tracing()
        is_cited = any(row.cites for row in section.rows)
        nearby = list(self._named[bisect(self._headings, section.line)])
        shared = (nearby or self._anywhere)[:_MAX_SHARED]
        names = Counter(map(name_words, section.rows))
        for row in section.rows:
            cited = [self._files.cited(path) for path in (row.cites if is_cited else shared)]
            tracing.files |= {file.name: file for file in cited if file.sections}
            if is_cited and (problem := _problem(row, cited)):
                tracing.problems[row.line] = problem
            # Rows of one name, such as its sizes, cannot all be in a file that they share.
            is_unique = names[name_words(row)] == 1 and (bool(nearby) or self._is_alone)
            for column in section.columns if cited and not row.is_summary else ():
                if column.kind in _TRACEABLE and column.index in row.numbers:
                    own = [self._files.cited(path) for path in row.cells[column.index].cites]
                    verdict, kernel = self._cell(section, row, column, own or cited, is_unique)
                    tracing.verdicts[row.line, column.index] = verdict
                    tracing.kernels |= {(row.line, column.index): kernel} if kernel else {}
        _reject_reused_kernels(section, tracing)
        return tracing

    def _cell(
        self,
        section: Section,
        row: Row,
        column: Column,
        cited: Sequence[CitedFile],
        is_unique: bool,
    ) -> tuple[Verdict, ProfiledKernel | None]:
        self._budget -= len(section.columns) * sum(len(file.kernels) for file in cited)
        if self._budget < 0:
            return Verdict(Support.NOT_TRACED, TOO_LARGE), None
        if column.kind is Kind.UNKNOWN:
            return Verdict(Support.NOT_TRACED, "its unit is unknown. Import with --unit"), None
        kernels = [kernel for file in cited for kernel in file.kernels]
        verdict, kernel = trace_cell(row, column, section.columns, kernels, self._statistics)
        named = named_by(row, kernels)
        if verdict.status is Support.TRACED and (row.cites or named or len(cited) == 1):
            return verdict, kernel
        if lacking := next((file for file in cited if file.problem), None):
            return Verdict(Support.NOT_TRACED, f"{lacking.name} {lacking.problem}"), None
        if row.cites or (is_unique and named):
            return verdict, kernel
        return Verdict(Support.NOT_TRACED, "it could not be tied to any of the cited files"), None


def _reject_reused_kernels(section: Section, tracing: Tracing) -> None:
    """One profiled kernel cannot support two rows, except as the baseline that they share."""
    rows = {row.line: row for row in section.rows}
    shared = {column.index for column in section.columns if column.is_baseline}
    backed: dict[tuple[int, ProfiledKernel], list[Row]] = defaultdict(list)
    for (line, column), kernel in tracing.kernels.items():
        if column not in shared and tracing.verdicts[line, column].status is Support.TRACED:
            backed[column, kernel].append(rows[line])
    for (column, kernel), matched in backed.items():
        owners = [row for row in matched if named_by(row, [kernel])]
        owner = owners[0] if len(owners) == 1 else None
        whose = f"the row at line {owner.line}" if owner else f"only one of {len(matched)} rows"
        for row in (other for other in matched if len(matched) > 1 and other is not owner):
            is_wrong = owner and row.cites and name_words(row).isdisjoint(kernel.words)
            tracing.verdicts[row.line, column] = Verdict(
                Support.CONTRADICTED if is_wrong else Support.NOT_TRACED,
                f"this value is from {kernel.name}, which belongs to {whose}",
            )
            del tracing.kernels[row.line, column]


def _problem(row: Row, cited: Sequence[CitedFile]) -> str | None:
    if not (cited or row.is_summary):
        return "cites no profiler file, though other rows of its table do"
    faults = (file for file in cited if file.problem and file.is_fault)
    return next((f"cites {file.name}, which {file.problem}" for file in faults), None)
