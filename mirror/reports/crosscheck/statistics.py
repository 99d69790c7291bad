"""Averages from totals and calls, and each kernel's share of a profiler file's total."""

from collections.abc import Iterator

from mirror.reports.crosscheck.verdicts import Verdict, Verdicts, like
from mirror.reports.parsing.columns import Statistic
from mirror.reports.parsing.numbers import Interval, Number
from mirror.reports.parsing.sections import Row, Section
from mirror.values.benchmarks import Support


def check_statistics(section: Section) -> Verdicts:
    verdicts = dict(_averages(section))
    if section.is_profile:
        return verdicts | dict(_shares(section)) | dict(_extremes(section))
    # In a table that a person made, the total may be over something else, such as one step.
    wrong = sum(each.status is Support.CONTRADICTED for each in verdicts.values())
    return verdicts if 2 * wrong <= len(verdicts) else {}


def _with(section: Section, *wanted: Statistic) -> Iterator[tuple[Row, int, list[Number]]]:
    """Each row that has all these, with the column of the first."""
    indexes = [column.index for each in wanted if (column := section.column(each))]
    for row in section.rows if len(indexes) == len(wanted) else ():
        if all(index in row.numbers for index in indexes):
            yield row, indexes[0], [row.numbers[index] for index in indexes]


def _averages(section: Section) -> Iterator[tuple[tuple[int, int], Verdict]]:
    for row, index, numbers in _with(section, Statistic.AVERAGE, Statistic.TOTAL, Statistic.CALLS):
        average, total, calls = numbers
        if calls.value > 0 and (average.unit is None) == (total.unit is None):
            agrees = average.interval.meets(total.interval.over(calls.interval))
            result = like(total.amount / calls.value, average)
            reason = f"the total divided by {calls.value:,.0f} is {result}"
            status = Support.CONFIRMED if agrees else Support.CONTRADICTED
            yield (row.line, index), Verdict(status, reason)


def _shares(section: Section) -> Iterator[tuple[tuple[int, int], Verdict]]:
    rows = list(_with(section, Statistic.SHARE, Statistic.TOTAL))
    totals = [total.interval for _, _, (_, total) in rows]
    whole = Interval(sum(each.low for each in totals), sum(each.high for each in totals))
    if not rows or whole.middle <= 0:
        return
    # A file that was cut to its top rows has shares that all point to one larger whole.
    implied = [total.interval.over(share.interval.scaled(0.01)) for _, _, (share, total) in rows]
    least, most = max(each.low for each in implied), min(each.high for each in implied)
    common = Interval(least, least).meets(Interval(0, most))
    is_partial = section.bad_lines or (
        common and not Interval(least, least).meets(Interval(0, whole.high))
    )
    for row, index, (share, total) in rows:
        if is_partial:
            verdict = Verdict(Support.NOT_TRACED, "it is a share of more rows than the file has")
        else:
            agrees = share.interval.meets(total.interval.over(whole).scaled(100))
            result = like(100 * total.interval.middle / whole.middle, share)
            status = Support.CONFIRMED if agrees else Support.CONTRADICTED
            verdict = Verdict(status, f"its share of the file's totals is {result}")
        yield (row.line, index), verdict


def _extremes(section: Section) -> Iterator[tuple[tuple[int, int], Verdict]]:
    for middle in (Statistic.AVERAGE, Statistic.MEDIAN):
        for row, index, numbers in _with(section, middle, Statistic.LEAST, Statistic.MOST):
            value, least, most = (each.interval for each in numbers)
            if not value.meets(Interval(least.low, most.high)):
                reason = "it is not between the row's minimum and maximum"
                yield (row.line, index), Verdict(Support.CONTRADICTED, reason)
