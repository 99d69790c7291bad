"""What each column of a table holds, by its header and its cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from mirror.reports.parsing.numbers import Number
from mirror.reports.parsing.tables import words
from mirror.reports.parsing.units import MEASURES, Kind, Unit, header_unit


class Statistic(StrEnum):
    CALLS = "calls"
    SHARE = "share"
    SPREAD = "deviation"
    MEDIAN = "median"
    LEAST = "minimum"
    MOST = "maximum"
    AVERAGE = "average"
    TOTAL = "total"


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: The headers under which profilers name what they timed.
NAMES = frozenset({"name", "kernel name", "kernelname", "kernel", "operation", "range"})
#: Words that make a column the baseline's, and libraries, which usually are.
BASELINES = _set("baseline base reference ref naive before original old unfused unoptimized")
LIBRARIES = _set(
    "cublas cublaslt rocblas hipblas hipblaslt cudnn miopen cutlass torch pytorch eager sdpa"
    " numpy cpu native"
)
OWN = _set("ours our optimized optimised opt tuned after new custom fused triton kernel mine")

_SIDES = BASELINES | LIBRARIES | OWN - {"kernel"}
_STATISTICS = {
    Statistic.CALLS: _set("calls instances count launches invocations operations"),
    Statistic.SHARE: _set("percentage percent pct"),
    Statistic.SPREAD: _set("std stddev stdev dev deviation noise"),
    Statistic.MEDIAN: _set("median med p50"),
    Statistic.LEAST: _set("min minimum best fastest"),
    Statistic.MOST: _set("max maximum worst slowest"),
    Statistic.AVERAGE: _set("avg average mean"),
    Statistic.TOTAL: _set("total sum"),
}
_COUNTED: dict[Statistic | None, Kind] = {
    Statistic.CALLS: Kind.CALLS,
    Statistic.SHARE: Kind.PERCENT,
}
_COUNT_OF_CALLS = _set("count call calls launch instance invocation kernel total")
_RATIOS = _set("speedup speedups ratio slowdown acceleration")
_COMPARISONS = _set("vs relative rel improvement gain change faster delta reduction of")
_TIMINGS = _set("time latency duration runtime elapsed throughput bandwidth perf")
_OTHER = _set(
    "error err diff accuracy acc loss memory mem vram cosine sim tolerance atol rtol ppl"
    " perplexity sparsity score version compression price cost bytes params samples"
)
_DIMENSIONS = _set(
    "batch bs size seq seqlen len length dim heads head hidden ctx tokens rows cols elements"
    " shape channels width height threads block"
)


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    #: None for a column that is not a result, such as a name, a dimension or an error.
    kind: Kind | None
    unit: Unit | None = None
    statistic: Statistic | None = None
    is_dimension: bool = False

    @property
    def words(self) -> frozenset[str]:
        return frozenset(words(self.header))

    @property
    def is_baseline(self) -> bool:
        return bool(self.words & (BASELINES | LIBRARIES))


def statistic_of(text: str) -> Statistic | None:
    said = words(text)
    if "%" in text and "time" in said:
        return Statistic.SHARE
    return next((name for name in _STATISTICS if _STATISTICS[name].intersection(said)), None)


def read_columns(
    headers: Sequence[str], numbers: Sequence[Sequence[Number | None]], *, is_profile: bool
) -> list[Column]:
    """`numbers` has each column's filled cells, with None for one that is no number."""
    columns = [_column(index, header, numbers[index]) for index, header in enumerate(headers)]
    if is_profile:
        return _of_profile(columns)
    if {Statistic.CALLS, Statistic.AVERAGE} <= {column.statistic for column in columns}:
        columns = [replace(column, statistic=_of_calls(column)) for column in columns]
    # Ahead of the first column with a unit, one without is a setting, unless its header says more.
    first = next((column.index for column in columns if column.kind in MEASURES and column.unit), 0)
    for column in columns[:first]:
        if column.kind is Kind.UNKNOWN and not is_named_measure(column):
            columns[column.index] = replace(column, kind=None)
    return columns


def is_named_measure(column: Column) -> bool:
    return bool(column.words & (_TIMINGS | BASELINES | LIBRARIES | OWN))


def _column(index: int, header: str, cells: Sequence[Number | None]) -> Column:
    column = Column(index, header, None, header_unit(header), statistic_of(header))
    numbers = [cell for cell in cells if cell]
    if not numbers or (index == 0 and len(numbers) < len(cells) / 2):
        return column
    kinds = Counter(number.unit.kind for number in numbers if number.unit)
    if len(kinds.keys() & set(MEASURES)) > 1 or (index == 0 and Kind.SIZE in kinds):
        return column  # Each row is another metric.
    if 2 * kinds.total() > len(numbers):
        kind = kinds.most_common(1)[0][0]
        # Only the header gives the column a unit: other cells say nothing of a cell without one.
        return replace(column, kind=_result(column, kind))
    if column.unit:
        return replace(column, kind=_result(column, column.unit.kind))
    is_whole = all(number.value.is_integer() for number in numbers)
    said = column.words
    if said & _OTHER or column.statistic is Statistic.SHARE:
        return column
    is_quotient = "vs" in said or ("/" in header and len(said & _SIDES) > 0)
    if said & _RATIOS or {"speed", "up"} <= said or is_quotient:
        return replace(column, kind=Kind.RATIO)
    if is_whole and column.statistic is Statistic.CALLS:
        # A count of elements or of threads is a setting.
        is_setting = "count" in said and not said <= _COUNT_OF_CALLS
        return replace(column, kind=None if is_setting else Kind.CALLS, is_dimension=is_setting)
    if is_whole and (said & _DIMENSIONS or not (is_named_measure(column) or column.statistic)):
        return replace(column, is_dimension=True)
    return replace(column, kind=Kind.UNKNOWN)


def _result(column: Column, kind: Kind) -> Kind | None:
    is_comparison = column.words & (_RATIOS | _COMPARISONS | LIBRARIES | BASELINES)
    if kind is Kind.SIZE or (kind is Kind.PERCENT and not is_comparison):
        return None
    return None if kind not in MEASURES and column.words & _OTHER else kind


def names_a_dimension(column: Column) -> bool:
    is_letter = column.is_dimension and len(column.header) == 1 and column.header.isalpha()
    return is_letter or (column.kind is None and bool(column.words & _DIMENSIONS))


def _of_calls(column: Column) -> Statistic | None:
    """Beside calls and their average, a duration is their total."""
    return column.statistic or (Statistic.TOTAL if "duration" in column.words else None)


def _of_profile(columns: Sequence[Column]) -> list[Column]:
    """Older versions of Nsight Systems give the unit only in the total's header."""
    times = [column.unit for column in columns if column.unit and column.unit.kind is Kind.TIME]
    shared = times[0] if len(set(times)) == 1 else None
    found = []
    for column in columns:
        statistic = _of_calls(column)
        kind, unit = _COUNTED.get(statistic), None
        if statistic and not kind:
            unit = column.unit or shared
            kind = unit.kind if unit else Kind.UNKNOWN
        found.append(Column(column.index, column.header, kind, unit, statistic))
    return found
