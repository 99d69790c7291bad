"""Which numbers a column of ratios divides. Headers seldom say, so each pairing is tried."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

from mirror.reports.parsing.columns import BASELINES, Column, Statistic
from mirror.reports.parsing.numbers import Interval, Number
from mirror.reports.parsing.sections import Row, Section
from mirror.reports.parsing.units import MEASURES, RATES, Kind

_MAX_COLUMNS = 10
_SAMPLE = 24
#: The ways in which a quotient may be printed, each as a factor and an offset.
_AS_RATIO = ((1, 0),)
_AS_PERCENT = ((100, 0), (100, -100), (-100, 100))

_Cell = tuple[Row, Column]


@dataclass(frozen=True)
class Relation:
    above: Column
    below: Column
    form: tuple[int, int]
    #: Where the ratio is within one column: the row that each line is compared with.
    against: Mapping[int, Row] | None = None
    #: Whether that row is below the line, and not above it.
    is_against_below: bool = False

    def places(self, row: Row, printed: Number) -> tuple[_Cell, _Cell] | None:
        """The dividend and the divisor, if the table has both."""
        other = row if self.against is None else self.against.get(row.line)
        if other is None:
            return None
        first, second = (row, other) if self.is_against_below else (other, row)
        places = (first, self.above), (second, self.below)
        numbers = [source.numbers.get(column.index) for source, column in places]
        if not all(number and number.value > 0 for number in numbers):
            return None
        # "3x slower" is never under 1, whichever way the other rows are divided.
        is_turned = printed.is_inverse and self.form == (1, 0) and _quotient(places).middle < 1
        return places[::-1] if is_turned else places

    def result(self, quotient: Interval) -> Interval:
        return quotient.scaled(*self.form)

    def agrees(self, row: Row, printed: Number) -> bool | None:
        places = self.places(row, printed)
        return printed.interval.meets(self.result(_quotient(places))) if places else None


@dataclass(frozen=True)
class Explanation:
    relation: Relation
    #: Whether a row that disagrees is wrong, and not just worked out in some other way.
    is_sure: bool


def explain(section: Section, column: Column) -> Explanation | None:
    rows = [row for row in section.rows if column.index in row.numbers and not row.is_summary]
    sample = rows[:: len(rows) // _SAMPLE + 1]
    measures = measures_of(section)[:_MAX_COLUMNS]
    best: tuple[int, int, Relation] | None = None
    for relation in _candidates(section, column, measures):
        results = [
            relation.agrees(row, row.numbers[column.index])
            for row in sample
            if relation.against is None or relation.against.get(row.line) is not row
        ]
        if results.count(True) > (best[0] if best else 0):
            best = results.count(True), results.count(False), relation
    expected = _expected(column, measures)
    if best and best[0] >= best[1]:
        agreeing, others, relation = best
        alike = sum(measure.kind is relation.above.kind for measure in measures)
        is_only_pair = relation.against is None and alike == 2
        is_sure = agreeing >= max(2, 2 * others) or (is_only_pair and column.kind is Kind.RATIO)
        is_sure &= not _is_grouped_otherwise(relation, rows, column)
        return Explanation(relation, is_sure and not section.is_by_metric)
    return Explanation(expected, not section.is_by_metric) if expected else None


def measures_of(section: Section) -> list[Column]:
    measures = (column for column in section.columns if column.kind in MEASURES)
    return [column for column in measures if column.statistic is not Statistic.SPREAD]


def is_speedup(column: Column) -> bool:
    """Whether its header says that more is faster."""
    header = column.header.lower()
    return "speed" in header or ("higher" in header and "lower" not in header)


def _is_grouped_otherwise(relation: Relation, rows: Sequence[Row], column: Column) -> bool:
    """Whether a row that disagrees with its reference fits the one on its other side."""
    by_line = {row.line: row for row in (relation.against or {}).values()}
    lines = sorted(by_line)
    for row in rows if lines else ():
        printed, at = row.numbers[column.index], bisect(lines, row.line)
        if relation.agrees(row, printed) is False and any(
            replace(relation, against={row.line: by_line[line]}).agrees(row, printed)
            for line in lines[max(at - 1, 0) : at + 1]
        ):
            return True
    return False


def _quotient(places: tuple[_Cell, _Cell]) -> Interval:
    above, below = (row.numbers[column.index].interval for row, column in places)
    return above.over(below)


def _expected(column: Column, measures: Sequence[Column]) -> Relation | None:
    """What a plain `Speedup` must be, in a table of one baseline and one kernel."""
    if column.kind is not Kind.RATIO or column.words - {"x", "speedup", "speed", "up"}:
        return None
    pair = [measure for measure in measures if measure.kind is Kind.TIME] or list(measures)
    pair.sort(key=lambda measure: not measure.is_baseline)
    if len(pair) != 2 or pair[0].kind is not pair[1].kind or pair[0].kind is Kind.UNKNOWN:
        return None
    if [measure.is_baseline for measure in pair] != [True, False]:
        return None
    above, below = pair[::-1] if pair[0].kind in RATES else pair
    return Relation(above, below, (1, 0))


def _candidates(section: Section, column: Column, measures: Sequence[Column]) -> Iterator[Relation]:
    """The relations to try, likeliest first, because the first one wins a tie."""
    forms = _AS_PERCENT if column.kind is Kind.PERCENT else _AS_RATIO
    expected = _expected(column, measures)
    pairs = [pair for pair in permutations(measures, 2) if pair[0].kind is pair[1].kind]
    if expected and (expected.above.words | expected.below.words) & BASELINES:
        pairs = [pair for pair in pairs if pair != (expected.below, expected.above)]
    pairs.sort(key=lambda pair: -len((pair[0].words | pair[1].words) & column.words))
    yield from (Relation(*pair, form) for pair in pairs for form in forms)
    for against in _references(section, column):
        for measure in measures:
            for form in forms:
                yield Relation(measure, measure, form, against)
                yield Relation(measure, measure, form, against, is_against_below=True)


def _references(section: Section, column: Column) -> Iterator[dict[int, Row]]:
    """The ways to give each line a reference row: one whose ratio is 1, the first, the previous."""
    rows = [row for row in section.rows if not row.is_summary]
    if not rows:
        return
    unity = 100 if column.kind is Kind.PERCENT else 1
    index = column.index
    ones = [row for row in rows if index not in row.numbers or row.numbers[index].value == unity]
    of_shape = {tuple(row.shape.items()): row for row in reversed(ones) if row.shape}
    if len(of_shape) > 1:
        yield {row.line: one for row in rows if (one := of_shape.get(tuple(row.shape.items())))}
    lines = {row.line for row in ones}
    for ordered in (rows, rows[::-1]):
        nearest: dict[int, Row] = {}
        reference = None
        for row in ordered:
            reference = row if row.line in lines else reference
            nearest |= {row.line: reference} if reference else {}
        if nearest:
            yield dict.fromkeys((row.line for row in rows), next(iter(nearest.values())))
            yield nearest
    yield dict.fromkeys((row.line for row in rows), rows[0])
    yield {row.line: before for before, row in pairwise(rows)}
