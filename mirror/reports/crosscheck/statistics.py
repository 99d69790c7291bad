"""Averages from totals and calls, and each kernel's share of a profiler file's total."""

from collections.abc import Iterator

from mirror.reports.crosscheck.verdicts import Verdict, Verdicts, in_unit_of
from mirror.reports.parsing.columns import Statistic
from mirror.reports.parsing.numbers import Interval, Number
from mirror.reports.parsing.sections import Row, Section
from mirror.values.benchmarks import Support


def check_statistics(section: Section) -> Verdicts:
    verdicts = dict(_averages(section))
    if section.is_profile:
        return verdicts | dict(_shares(section)) | dict(_extremes(section))
    # In a table that a person made, the total may be over something else, such as one step.
    wrong = sum(verdict.status is Support.CONTRADICTED for verdict in verdicts.values())
    return verdicts if 2 * wrong <= len(verdicts) else {}


def _rows_with(section: Section, *wanted: Statistic) -> Iterator[tuple[Row, int, list[Number]]]:
    """Each row that has all these statistics, with the first one's column and their numbers."""
    indexes = [column.index for name in wanted if (column := section.column(name))]
    for row in section.rows if len(indexes) == len(wanted) else ():
        if all(index in row.numbers for index in indexes):
            yield row, indexes[0], [row.numbers[index] for index in indexes]


def _averages(section: Section) -> Iterator[tuple[tuple[int, int], Verdict]]:
    rows = _rows_with(section, Statistic.AVERAGE, Statistic.TOTAL, Statistic.CALLS)
    for row, index, (average, total, calls) in rows:
        if calls.value > 0 and (average.unit is None) == (total.unit is None):
            agrees = average.interval.meets(total.interval.over(calls.interval))
            result = in_unit_of(total.amount / calls.value, average)
            reason = f"the total divided by {calls.value:,.0f} calls is {result}"
            status = Support.CONFIRMED if agrees else Support.CONTRADICTED
            yield (row.line, index), Verdict(status, reason)


def _shares(section: Section) -> Iterator[tuple[tuple[int, int], Verdict]]:
    rows = list(_rows_with(section, Statistic.SHARE, Statistic.TOTAL))
    totals = [total.interval for _, _, (_, total) in rows]
    whole = Interval(sum(total.low for total in totals), sum(total.high for total in totals))
    if not rows or whole.middle <= 0:
        return
    # A file that was cut to its top rows has shares that all point to one larger whole.
    implied = [total.interval.over(share.interval.scaled(0.01)) for _, _, (share, total) in rows]
    least, most = max(bounds.low for bounds in implied), min(bounds.high for bounds in implied)
    point = Interval(least, least)
    has_larger_whole = point.meets(Interval(0, most)) and not point.meets(Interval(0, whole.high))
    for row, index, (share, total) in rows:
        if section.bad_lines or has_larger_whole:
            verdict = Verdict(Support.NOT_TRACED, "the file lacks some of the rows in its total")
        else:
            agrees = share.interval.meets(total.interval.over(whole).scaled(100))
            result = in_unit_of(100 * total.interval.middle / whole.middle, share)
            status = Support.CONFIRMED if agrees else Support.CONTRADICTED
            verdict = Verdict(status, f"its share of the file's totals is {result}")
        yield (row.line, index), verdict


def _extremes(section: Section) -> Iterator[tuple[tuple[int, int], Verdict]]:
    for middle in (Statistic.AVERAGE, Statistic.MEDIAN):
        for row, index, numbers in _rows_with(section, middle, Statistic.LEAST, Statistic.MOST):
            value, least, most = (number.interval for number in numbers)
            if not value.meets(Interval(least.low, most.high)):
                reason = "it is not between the row's minimum and maximum"
                yield (row.line, index), Verdict(Support.CONTRADICTED, reason)
