"""A report's sections, with a verdict on every number."""

import statistics
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from mirror.output.text import short
from mirror.reports.crosscheck.files import Cited, Files, is_profilers_name
from mirror.reports.crosscheck.peaks import check_rate
from mirror.reports.crosscheck.prose import check_prose
from mirror.reports.crosscheck.ratios import check_ratios
from mirror.reports.crosscheck.relations import explain
from mirror.reports.crosscheck.roles import Roles, find_roles, implies_times
from mirror.reports.crosscheck.statistics import check_statistics
from mirror.reports.crosscheck.tracing import Tracing, trace_sections
from mirror.reports.crosscheck.verdicts import Verdict, Verdicts
from mirror.reports.parsing.attachments import base_name
from mirror.reports.parsing.documents import read_document
from mirror.reports.parsing.numbers import Number
from mirror.reports.parsing.sections import Row, Section
from mirror.reports.parsing.units import RATES, Kind, find_unit
from mirror.values.benchmarks import AttachedFile, Benchmark, BenchmarkRow, Figure, Support
from mirror.values.submissions import Content, Submission

_UNCHECKED = Verdict(Support.NOT_TRACED, "it cites no file")
_INEXACT = Verdict(Support.NOT_TRACED, "it is not one exact number of its column's kind")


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
        self._sections = [each.with_unit(find_unit(unit or "")) for each in document.sections]
        self._files = Files(stored, document.cites)
        self._file_rows: dict[Cited, list[BenchmarkRow]] = {}
        self._tracings = trace_sections(document, self._sections, self._files)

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
            *(each for each in self._prose if self._section_at(each.line) == index),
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
            ahead=sum(each > 1 for each in ratios),
            supporting=supporting,
            attachments=tuple(each.attachment for each in self._stored if each.batch),
            counts={str(status): counts[status] for status in Support},
            notes=tuple(filter(None, (unit_doubt, *self._notes(section, roles)))),
            unit_doubt=unit_doubt,
        )

    def _rows_of(self, cited: Cited) -> list[BenchmarkRow]:
        """Many sections may cite one file."""
        if cited not in self._file_rows:
            self._file_rows[cited] = list(_file_rows(cited.name, cited.sections))
        return self._file_rows[cited]

    def _check(self, section: Section, tracing: Tracing) -> tuple[Verdicts, Roles]:
        verdicts = tracing.verdicts | {
            place: each
            for place, each in check_statistics(section).items()
            if each.status is Support.CONTRADICTED
            or tracing.verdicts.get(place, _UNCHECKED).status is Support.NOT_TRACED
        }
        explained = {}
        for column in () if section.is_profile else section.columns:
            if column.kind in (Kind.RATIO, Kind.PERCENT):
                explained[column] = explain(section, column)
                verdicts |= check_ratios(section, column, explained[column], tracing.verdicts)
            elif column.kind in RATES:
                for row in (each for each in section.rows if column.index in each.numbers):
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
                found = [k for e in row.numbers if (k := tracing.kernels.get((row.line, e)))]
                # Beside two times, a rate could be of either.
                for kernel in found if len(set(found)) == 1 else ():
                    rates[kernel.file, kernel.name] |= {(row.line, e) for e in row.numbers.values()}
        listed = {key: list(each) for key, each in rates.items()}
        quoted = check_prose(self._document, self._name, self._files, listed, self._check_rate)
        return sorted([*quoted, *self._lacking()], key=lambda each: each.line)

    def _lacking(self) -> Iterator[BenchmarkRow]:
        """Profiler files that only the prose cites, and that are not there."""
        named = {base_name(e) for each in self._sections for row in each.rows for e in row.cites}
        headings = [line.number for line in self._document.prose if line.is_heading]
        with_tables = {bisect(headings, each.line) for each in self._sections}
        for line in self._document.prose:
            # A tutorial names the files that a reader will get, and those are no evidence.
            if line.text.is_linked or self._stored or bisect(headings, line.number) in with_tables:
                for path in filter(is_profilers_name, line.text.cites):
                    cited = self._files.cited(path)
                    if base_name(path) not in named and cited.lack and cited.is_fault:
                        named.add(base_name(path))
                        row = BenchmarkRow("the text", {}, None, self._name, line.number, ())
                        yield replace(row, problem=f"cites {cited.name}, which {cited.lack}")

    def _section_at(self, line: int) -> int:
        return max(bisect([each.line for each in self._sections], line) - 1, 0)

    def _doubt_unit(self, index: int, roles: Roles) -> str | None:
        """The flag still counts, since a report can define its speed-up backwards."""
        printed = self._document.sections[index]
        if self._sections[index] is printed or roles.lower_is_better is None:
            return None
        if implies_times(printed) in (None, roles.lower_is_better):
            return None
        kind = "rates" if roles.lower_is_better else "times"
        return (
            f"Check --unit {self._given_unit}: the table itself reads as {kind}. "
            f"If its numbers are {kind}, faster and slower are swapped here."
        )

    def _notes(self, section: Section, roles: Roles) -> Iterator[str]:
        if not (section.gpu or self._given_gpu):
            says = "names several" if self._document.has_several_gpus else "does not state it"
            yield f"The GPU is unknown: the report {says}. --gpu gives it."
        elif section.gpu and self._given_gpu not in (None, section.gpu):
            yield f"The report states its GPU, so --gpu {self._given_gpu} does not count."
        if roles.kernel is None:
            yield "The headers do not tell which column is the kernel's, so no time is a claim."
        elif roles.kernel.kind is Kind.UNKNOWN:
            yield "The unit is unknown, so no number is a claim. --unit gives it."
        if roles.baseline and roles.lower_is_better is None:
            yield "The numbers may be times or rates, so there are no ratios."
        for line, why in list(section.bad_lines.items())[:10]:
            yield f"Line {line} is left out: {why}."
        names = Counter(base_name(each.name) for each in self._stored if each.batch)
        if len({each.batch for each in self._stored if names[base_name(each.name)] > 1}) > 1:
            yield "Where files of one name were attached at different times, the newest counts."


_report = lru_cache(maxsize=2)(_Report)


def _file_rows(name: str, sections: Sequence[Section]) -> Iterator[BenchmarkRow]:
    for section in sections:
        verdicts, roles = check_statistics(section), find_roles(section, {})
        yield from (_row(name, section, row, verdicts, roles, None) for row in section.rows)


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
