"""A report's sections, with a verdict on every number."""

import statistics
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from mirror.output.text import short
from mirror.reports.crosscheck.files import CitedFile, CitedFiles, is_profiler_file
from mirror.reports.crosscheck.peaks import check_rate
from mirror.reports.crosscheck.prose import check_prose
from mirror.reports.crosscheck.ratios import check_ratios
from mirror.reports.crosscheck.relations import explain
from mirror.reports.crosscheck.roles import Roles, find_roles, implies_times
from mirror.reports.crosscheck.statistics import check_statistics
from mirror.reports.crosscheck.tracing import SectionTracer, Tracing
from mirror.reports.crosscheck.verdicts import Verdict, Verdicts
from mirror.reports.parsing.attachments import base_name
from mirror.reports.parsing.documents import read_document
from mirror.reports.parsing.numbers import Number
from mirror.reports.parsing.sections import Row, Section
from mirror.reports.parsing.units import RATES, Kind, find_unit
from mirror.values.benchmarks import AttachedFile, Benchmark, BenchmarkRow, Figure, Support
from mirror.values.submissions import Content, Submission

_UNCHECKED = Verdict(Support.NOT_TRACED, "the row cites no profiler file")
_INEXACT = Verdict(Support.NOT_TRACED, "the cell is not a single exact number in the column's unit")


def judge(submission: Submission, content: bytes, stored: Sequence[AttachedFile]) -> Benchmark:
    """Raises BadReport, or IndexError where the report has no such section."""
    flags = submission.file_name or "", submission.given_gpu, submission.given_unit
    return _report(content, *flags, tuple(stored)).section((submission.section or 1) - 1)


class _Report:
    def __init__(
        self,
        content: bytes,
        name: str,
        gpu: str | None,
        unit: str | None,
        stored: tuple[AttachedFile, ...],
    ) -> None:
        self._document = document = read_document(content)
        self._name, self._digest, self._stored = name, Content.of(content).digest, stored
        self._given_gpu, self._given_unit = gpu, unit
        self._sections = [section.with_unit(find_unit(unit or "")) for section in document.sections]
        self._files = CitedFiles(stored, document.cites)
        # Many sections may cite one file.
        self._rows_of = cache(_file_rows)
        self._tracings = list(map(SectionTracer(document, self._files).trace, self._sections))

    def section(self, index: int) -> Benchmark:
        section, tracing = self._sections[index], self._tracings[index]
        verdicts, roles = self._check(section, tracing)
        every = [
            (row, _row(self._name, section, row, verdicts, roles, tracing.problems.get(row.line)))
            for row in section.rows
        ]
        rows = tuple(judged for row, judged in every if not row.is_summary)
        supporting = (
            *(judged for row, judged in every if row.is_summary),
            *(row for row in self._prose if self._section_at(row.line) == index),
            *(row for cited in tracing.files.values() for row in self._rows_of(cited)),
        )
        counts = Counter(figure.status for row in (*rows, *supporting) for figure in row.figures)
        ratios = [row.ratio for row in rows if row.ratio]
        unit_doubt = self._doubt_unit(index, roles)
        return Benchmark(
            toolchain=section.toolchain,
            gpu=section.gpu or self._given_gpu,
            rows=rows,
            title=section.title,
            file=self._name,
            digest=self._digest,
            line=section.line,
            kernel=roles.kernel.header if roles.kernel else None,
            baseline=roles.baseline.header if roles.baseline else None,
            lower_is_better=roles.lower_is_better,
            mean_ratio=statistics.geometric_mean(ratios) if ratios else None,
            compared=len(ratios),
            ahead=sum(ratio > 1 for ratio in ratios),
            supporting=supporting,
            attachments=tuple(file.attachment for file in self._stored if file.batch),
            counts={str(status): counts[status] for status in Support},
            notes=tuple(filter(None, (unit_doubt, *self._notes(section, roles)))),
            unit_doubt=unit_doubt,
        )

    def _check(self, section: Section, tracing: Tracing) -> tuple[Verdicts, Roles]:
        verdicts = dict(tracing.verdicts)
        for cell, verdict in check_statistics(section).items():
            is_untraced = verdicts.get(cell, _UNCHECKED).status is Support.NOT_TRACED
            if is_untraced or verdict.status is Support.CONTRADICTED:
                verdicts[cell] = verdict
        explained = {}
        for column in () if section.is_profile else section.columns:
            if column.kind in (Kind.RATIO, Kind.PERCENT):
                explained[column] = explain(section, column)
                verdicts |= check_ratios(section, column, explained[column], tracing.verdicts)
            elif column.kind in RATES:
                for row in (row for row in section.rows if column.index in row.numbers):
                    about = f"{short(section.title or '')} {short(column.header)} {row.label}"
                    rate = row.numbers[column.index]
                    verdicts[row.line, column.index] = self._check_rate(rate, about, section.gpu)
        return verdicts, find_roles(section, explained)

    def _check_rate(self, number: Number, about: str = "", gpu: str | None = None) -> Verdict:
        # The flag cannot be right for every row of a report that names several models.
        given = None if self._document.has_several_gpus else self._given_gpu
        return check_rate(number, about, self._document.peaks, gpu or given)

    @cached_property
    def _prose(self) -> list[BenchmarkRow]:
        rates: dict[tuple[str, str], set[tuple[int, Number]]] = defaultdict(set)
        for section, tracing in zip(self._sections, self._tracings, strict=True):
            for row in section.rows:
                found = {tracing.kernels.get((row.line, index)) for index in row.numbers} - {None}
                # Beside the times of two kernels, a rate could belong to either.
                if len(found) == 1 and (kernel := found.pop()):
                    numbers = {(row.line, number) for number in row.numbers.values()}
                    rates[kernel.file, kernel.name] |= numbers
        listed = {key: list(numbers) for key, numbers in rates.items()}
        quoted = check_prose(self._document, self._name, self._files, listed, self._check_rate)
        return sorted([*quoted, *self._missing_files()], key=lambda row: row.line)

    def _missing_files(self) -> Iterator[BenchmarkRow]:
        """Profiler files that only the prose cites, and that are not there."""
        rows = (row for section in self._sections for row in section.rows)
        named = {base_name(path) for row in rows for path in row.cites}
        headings = [line.number for line in self._document.prose if line.is_heading]
        with_tables = {bisect(headings, section.line) for section in self._sections}
        for line in self._document.prose:
            # A tutorial names the files that a reader will get, and those are no evidence.
            if line.text.is_linked or self._stored or bisect(headings, line.number) in with_tables:
                for path in filter(is_profiler_file, line.text.cites):
                    cited = self._files.cited(path)
                    if base_name(path) not in named and cited.problem and cited.is_fault:
                        named.add(base_name(path))
                        row = BenchmarkRow("the text", {}, None, self._name, line.number, ())
                        yield replace(row, problem=f"cites {cited.name}, which {cited.problem}")

    def _section_at(self, line: int) -> int:
        return max(bisect([section.line for section in self._sections], line) - 1, 0)

    def _doubt_unit(self, index: int, roles: Roles) -> str | None:
        """A warning if --unit seems wrong. It is still used: speed-ups can be defined backwards."""
        printed = self._document.sections[index]
        if self._sections[index] is printed or roles.lower_is_better is None:
            return None
        if implies_times(printed) in (None, roles.lower_is_better):
            return None
        kind = "rates" if roles.lower_is_better else "times"
        return (
            f"Check --unit {self._given_unit}: the table itself reads as {kind}. "
            f"If they really are {kind}, then faster and slower are swapped in these results."
        )

    def _notes(self, section: Section, roles: Roles) -> Iterator[str]:
        if not (section.gpu or self._given_gpu):
            says = "names several" if self._document.has_several_gpus else "does not state it"
            yield f"The GPU is unknown: the report {says}. Import it again with --gpu."
        elif section.gpu and self._given_gpu not in (None, section.gpu):
            yield f"The report states its GPU, so --gpu {self._given_gpu} does not count."
        if roles.kernel is None:
            yield "The headers do not show which column is the kernel's, so no times are recorded."
        elif roles.kernel.kind is Kind.UNKNOWN:
            yield "The unit is unknown, so no times are recorded. Import again with --unit."
        if roles.baseline and roles.lower_is_better is None:
            yield "It is not known whether the numbers are times or rates, so no speed-up is given."
        for line, why in list(section.bad_lines.items())[:10]:
            yield f"Line {line} is left out: {why}."
        names = Counter(base_name(file.name) for file in self._stored if file.batch)
        if len({file.batch for file in self._stored if names[base_name(file.name)] > 1}) > 1:
            yield "Some files were attached more than once. The newest copy of each is used."


_report = lru_cache(maxsize=2)(_Report)


def _file_rows(cited: CitedFile) -> list[BenchmarkRow]:
    rows: list[BenchmarkRow] = []
    for section in cited.sections:
        verdicts, roles = check_statistics(section), find_roles(section, {})
        rows += (_row(cited.name, section, row, verdicts, roles, None) for row in section.rows)
    return [replace(row, file_digest=cited.digest) for row in rows]


def _row(
    file: str, section: Section, row: Row, verdicts: Verdicts, roles: Roles, problem: str | None
) -> BenchmarkRow:
    figures, wrong = [], set()
    for column in section.columns:
        printed, verdict = row.cells[column.index].plain, verdicts.get((row.line, column.index))
        # What a profiler counted is the evidence itself, so only what it worked out is judged.
        if verdict or (not section.is_profile and any(map(str.isdigit, printed))):
            verdict = verdict or (_UNCHECKED if column.index in row.numbers else _INEXACT)
            figures.append(Figure(column.header, short(printed), verdict.status, verdict.reason))
            wrong |= {column} if verdict.status is Support.CONTRADICTED else set()
    number = row.numbers.get(roles.kernel.index) if roles.kernel else None
    unit = number.unit if number else None
    is_time = number and unit and unit.kind is Kind.TIME and number.value > 0
    return BenchmarkRow(
        label=row.label,
        shape=row.shape,
        ratio=None if wrong & {roles.speedup, roles.kernel, roles.baseline} else roles.ratio(row),
        file=file,
        line=row.line,
        figures=tuple(figures),
        value=number.value if number else None,
        unit=unit.name if unit else None,
        seconds=float(f"{number.amount:.15g}") if number and is_time else None,
        problem=problem,
    )
