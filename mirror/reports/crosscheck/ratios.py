"""Checks ratios and speed-ups, by calculating them again from the table's own numbers."""

import statistics
from collections.abc import Sequence

from mirror.output.text import short
from mirror.reports.crosscheck.relations import Explanation
from mirror.reports.crosscheck.verdicts import Verdict, Verdicts, in_unit_of
from mirror.reports.parsing.columns import Column
from mirror.reports.parsing.numbers import Interval, Number
from mirror.reports.parsing.sections import Row, Section
from mirror.reports.parsing.units import Kind
from mirror.values.benchmarks import Support

_MAX_SUMMARIES = 5
_UNEXPLAINED = Verdict(Support.NOT_TRACED, "no two numbers in the table give this ratio")


def check_ratios(
    section: Section, column: Column, explanation: Explanation | None, traced: Verdicts
) -> Verdicts:
    rows = [row for row in section.rows if column.index in row.numbers]
    ratios = [row.numbers[column.index] for row in rows if not row.is_summary]
    summaries = [row.line for row in rows if row.is_summary][-_MAX_SUMMARIES:]
    verdicts = {}
    for row in rows:
        printed = row.numbers[column.index]
        verdict = _check(row, printed, explanation, traced) if explanation else _UNEXPLAINED
        if row.line in summaries and verdict.status not in (Support.CONFIRMED, Support.TRACED):
            # Among several, a mean may be of its own group of rows.
            is_sure = sum(other.label == row.label for other in rows) == 1
            averaged = ratios if column.kind is Kind.RATIO else []
            verdict = _check_mean(row, printed, averaged, is_sure)
        elif row.is_summary and verdict.status is Support.CONTRADICTED:
            verdict = _UNEXPLAINED
        verdicts[row.line, column.index] = verdict
    return verdicts


def _check(row: Row, printed: Number, explanation: Explanation, traced: Verdicts) -> Verdict:
    relation = explanation.relation
    if not (places := relation.places(row, printed)):
        return Verdict(Support.NOT_TRACED, "one of the two numbers behind this ratio is missing")
    numbers = [source.numbers[column.index] for source, column in places]
    verdicts = (traced.get((source.line, column.index)) for source, column in places)
    exact = [verdict.exact for verdict in verdicts if verdict and verdict.exact]
    is_from_files = len(exact) == 2
    above, below = exact if is_from_files else (number.interval for number in numbers)
    if is_from_files and below.middle > 0:
        quotient = above.middle / below.middle
    else:
        quotient = numbers[0].amount / numbers[1].amount
    is_within_row = relation.against is None
    names = (short(column.header if is_within_row else source.label) for source, column in places)
    result = in_unit_of(relation.result(Interval(quotient, quotient)).low, printed)
    reason = f"{' against '.join(names)} gives {result}{' in the cited files' * is_from_files}"
    if printed.interval.meets(relation.result(above.over(below))):
        return Verdict(Support.TRACED if is_from_files else Support.CONFIRMED, reason)
    if explanation.is_sure:
        return Verdict(Support.CONTRADICTED, reason)
    return Verdict(Support.NOT_TRACED, f"{reason}, but it may be the ratio of something else")


def _check_mean(row: Row, printed: Number, ratios: Sequence[Number], is_sure: bool) -> Verdict:
    if not ratios or any(ratio.interval.low <= 0 or ratio.is_inverse for ratio in ratios):
        return _UNEXPLAINED
    is_geometric = row.label.lower().startswith("geo")
    means = {"geometric": statistics.geometric_mean, "arithmetic": statistics.fmean}
    for name, mean in means.items():
        ends = (mean([getattr(ratio.interval, end) for ratio in ratios]) for end in ("low", "high"))
        result = in_unit_of(mean([ratio.value for ratio in ratios]), printed)
        reason = f"the rows' {name} mean is {result}"
        if printed.interval.meets(Interval(*ends)):
            return Verdict(Support.CONFIRMED, reason)
        if is_geometric and is_sure:
            return Verdict(Support.CONTRADICTED, reason)
    return Verdict(Support.NOT_TRACED, "it is neither the geometric nor the arithmetic mean")
