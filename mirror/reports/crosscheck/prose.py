"""Numbers in the lines of a report that quote a kernel from the profiler file named above them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from mirror.reports.crosscheck.cells import compare
from mirror.reports.crosscheck.files import CitedFiles, ProfiledKernel
from mirror.reports.crosscheck.verdicts import TOO_LARGE, Verdict, in_unit_of
from mirror.reports.parsing.columns import Statistic, statistic_of
from mirror.reports.parsing.documents import Document
from mirror.reports.parsing.numbers import Number, read_number
from mirror.reports.parsing.statements import QUANTITY
from mirror.reports.parsing.units import RATES, Kind
from mirror.values.benchmarks import BenchmarkRow, Figure, Support

_FIRST_NAME = re.compile(r"[-*+ ]{0,3}(\w+)")
_FILLERS = frozenset(
    {"a", "an", "and", "at", "call", "faster", "for", "in", "of", "on", "per", "speedup", "time"}
)
_NO_PAIR = Verdict(Support.NOT_TRACED, "no pair of kernels in the cited file gives this speed-up")
_MAX_FILES = 8
_MAX_COMPARISONS = 1_000_000

#: The rates that the tables print for each kernel, by its file and name, with their lines.
TableRates = Mapping[tuple[str, str], Sequence[tuple[int, Number]]]


def check_prose(
    document: Document,
    file_name: str,
    files: CitedFiles,
    rates: TableRates,
    check_rate: Callable[[Number], Verdict],
) -> Iterator[BenchmarkRow]:
    by_name: dict[str, list[ProfiledKernel]] = {}
    budget = _MAX_COMPARISONS
    for line in document.prose:
        if budget < 0:
            figure = Figure("text", "from here on", Support.NOT_TRACED, TOO_LARGE)
            yield BenchmarkRow("the text", {}, None, file_name, line.number, (figure,))
            return
        if line.is_heading or line.text.cites:
            by_name = {}
            cited = {file.name: file for file in map(files.cited, line.text.cites[:_MAX_FILES])}
            for kernel in (kernel for file in cited.values() for kernel in file.kernels):
                by_name.setdefault(kernel.name, []).append(kernel)
                budget -= 1
        first = _FIRST_NAME.match(line.text.plain)
        if line.is_code or not (first and (kernels := by_name.get(first[1]))):
            continue
        quoted = list(_quoted(line.text.plain, document.decimal_comma))
        others = [kernel for name in by_name if name != first[1] for kernel in by_name[name]]
        budget -= (1 + len(quoted)) * (len(others) + len(kernels))
        is_sure = _only_lists_numbers(line.text.plain[first.end() :])
        figures = []
        for text, number, statistic in quoted:
            kind = number.unit.kind if number.unit else Kind.CALLS
            if kind in RATES:
                verdict = _rate(number, rates.get((kernels[0].file, first[1]), ()), check_rate)
            elif kind is Kind.RATIO:
                verdict = _speedup(number, kernels, others)
            else:
                verdict, _ = compare(number, [statistic or Statistic.AVERAGE], kernels)
            is_doubtful = not is_sure or (kind is Kind.TIME and statistic is None)
            if is_doubtful and verdict.status is Support.CONTRADICTED:
                reason = f"{verdict.reason}, but the sentence may mean another measurement"
                verdict = Verdict(Support.NOT_TRACED, reason)
            figures.append(Figure(str(statistic or kind), text, verdict.status, verdict.reason))
        if figures:
            yield BenchmarkRow(first[1], {}, None, file_name, line.number, tuple(figures))


def _only_lists_numbers(text: str) -> bool:
    """Any other word may bring in another kernel, another run or another baseline."""
    said = re.findall(r"\w+", QUANTITY.sub(" ", text).lower())
    return all(word in _FILLERS or (word.isalpha() and statistic_of(word)) for word in said)


def _quoted(text: str, decimal_comma: bool) -> Iterator[tuple[str, Number, Statistic | None]]:
    end, statistic = 0, None
    for found in QUANTITY.finditer(text):
        before, after = text[end : found.start()], text[found.end() :]
        end = found.end()
        digits, _, word = found[0].partition(" ")
        if statistic_of(word) is Statistic.CALLS and (calls := read_number(digits, decimal_comma)):
            yield found[0], replace(calls, step=0), Statistic.CALLS
        elif (number := read_number(found[0], decimal_comma)) and number.unit:
            if number.unit.kind is Kind.TIME:
                # A time in brackets says the one before it again.
                if before.strip() != "(":
                    statistic = statistic_of(" ".join(re.split("[,;]", before)[-1].split()[-2:]))
                yield found[0], number, statistic
            elif number.unit.kind in RATES or (
                number.unit.kind is Kind.RATIO and after.lstrip().startswith(("speed", "faster"))
            ):
                yield found[0], number, None


def _rate(
    number: Number, in_tables: Sequence[tuple[int, Number]], check: Callable[[Number], Verdict]
) -> Verdict:
    kind = number.unit and number.unit.kind
    alike = [(line, rate) for line, rate in in_tables if rate.unit and rate.unit.kind is kind]
    if len(alike) == 1 and not number.interval.meets(alike[0][1].interval):
        line, rate = alike[0]
        return Verdict(Support.CONTRADICTED, f"line {line} gives {in_unit_of(rate.amount, number)}")
    return check(number)


def _speedup(
    number: Number, kernels: Sequence[ProfiledKernel], others: Sequence[ProfiledKernel]
) -> Verdict:
    ours = kernels[0].amounts.get(Statistic.AVERAGE)
    timed = (kernel for kernel in others if Statistic.AVERAGE in kernel.amounts)
    rivals = [kernel for kernel in timed if not kernel.is_internal]
    if ours is None or ours.low <= 0 or len(kernels) > 1:
        return _NO_PAIR
    for rival in rivals:
        quotient = rival.amounts[Statistic.AVERAGE].over(ours)
        result = in_unit_of(quotient.middle, number)
        reason = f"{rival.name} against {kernels[0].name} gives {result} in {rival.file}"
        if number.interval.meets(quotient):
            return Verdict(Support.TRACED, reason)
        if len(rivals) == 1:
            return Verdict(Support.CONTRADICTED, reason)
    return _NO_PAIR
