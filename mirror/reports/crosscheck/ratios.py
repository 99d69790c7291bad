"""Ratios and speed-ups, worked out again from the times that they are of."""

import statistics
from collections.abc import Sequence

from mirror.output.text import short
from mirror.reports.crosscheck.relations import Explanation
from mirror.reports.crosscheck.verdicts import Verdict, Verdicts, like
from mirror.reports.parsing.columns import Column
from mirror.reports.parsing.numbers import Interval, Number
from mirror.reports.parsing.sections import Row, Section
from mirror.reports.parsing.units import Kind
from mirror.values.benchmarks import Support

_MOST_SUMMARIES = 5
_UNEXPLAINED = Verdict(Support.NOT_TRACED, "it follows from no two numbers in the table")


def check_ratios(
    section: Section, column: Column, explanation: Explanation | None, traced: Verdicts
) -> Verdicts:
    rows = [row for row in section.rows if column.index in row.numbers]
    ratios = [row.numbers[column.index] for row in rows if not row.is_summary]
    summaries = [row.line for row in rows if row.is_summary][-_MOST_SUMMARIES:]
    verdicts = {}
    for row in rows:
        printed = row.numbers[column.index]
        verdict = _check(row, printed, explanation, traced) if explanation else _UNEXPLAINED
        if row.line in summaries and verdict.status not in (Support.CONFIRMED, Support.TRACED):
            # Among several, a mean may be of its own group of rows.
            is_sure = sum(each.label == row.label for each in rows) == 1
            verdict = _check_mean(
                row, printed, ratios if column.kind is Kind.RATIO else [], is_sure
            )
        elif row.is_summary and verdict.status is Support.CONTRADICTED:
            verdict = _UNEXPLAINED
        verdicts[row.line, column.index] = verdict
    return verdicts


def _check(row: Row, printed: Number, explanation: Explanation, traced: Verdicts) -> Verdict:
    relation = explanation.relation
    if not (places := relation.places(row, printed)):
        return Verdict(Support.NOT_TRACED, "the table lacks one of the two numbers that it is of")
    numbers = [each.numbers[column.index] for each, column in places]
    exact = [
        v.exact for each, col in places if (v := traced.get((each.line, col.index))) and v.exact
    ]
    is_from_files = len(exact) == 2
    above, below = exact if is_from_files else (each.interval for each in numbers)
    if is_from_files and below.middle > 0:
        quotient = above.middle / below.middle
    else:
        quotient = numbers[0].amount / numbers[1].amount
    names = (short(column.header if relation.against is None else e.label) for e, column in places)
    result = like(relation.result(Interval(quotient, quotient)).low, printed)
    reason = f"{' against '.join(names)} gives {result}{' in the cited files' * is_from_files}"
    if printed.interval.meets(relation.result(above.over(below))):
        return Verdict(Support.TRACED if is_from_files else Support.CONFIRMED, reason)
    if explanation.is_sure:
        return Verdict(Support.CONTRADICTED, reason)
    return Verdict(Support.NOT_TRACED, f"{reason}, but it may be the ratio of something else")


def _check_mean(row: Row, printed: Number, ratios: Sequence[Number], is_sure: bool) -> Verdict:
    if not ratios or any(each.interval.low <= 0 or each.is_inverse for each in ratios):
        return _UNEXPLAINED
    is_geometric = row.label.lower().startswith("geo")
    means = {"geometric": statistics.geometric_mean, "arithmetic": statistics.fmean}
    for name, mean in means.items():
        ends = (mean([getattr(each.interval, end) for each in ratios]) for end in ("low", "high"))
        reason = f"the rows' {name} mean is {like(mean([e.value for e in ratios]), printed)}"
        if printed.interval.meets(Interval(*ends)):
            return Verdict(Support.CONFIRMED, reason)
        if is_geometric and is_sure:
            return Verdict(Support.CONTRADICTED, reason)
    return Verdict(Support.NOT_TRACED, "it is no mean of the rows above")
