"""Which column is the kernel's and which the baseline's, and so each row's ratio."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mirror.reports.crosscheck.relations import Explanation, explain, is_speedup, measures_of
from mirror.reports.parsing.columns import BASELINES, LIBRARIES, OWN, Column, Statistic
from mirror.reports.parsing.sections import Row, Section
from mirror.reports.parsing.units import RATES, Kind


@dataclass(frozen=True)
class Roles:
    kernel: Column | None = None
    baseline: Column | None = None
    lower_is_better: bool | None = None
    #: The column that prints how many times as fast as the baseline the kernel is.
    speedup: Column | None = None

    def ratio(self, row: Row) -> float | None:
        if self.speedup and (printed := row.numbers.get(self.speedup.index)):
            if printed.value <= 0:
                return None
            return 1 / printed.value if printed.is_inverse and printed.value > 1 else printed.value
        if self.kernel is None or self.baseline is None or self.lower_is_better is None:
            return None
        ours, theirs = row.numbers.get(self.kernel.index), row.numbers.get(self.baseline.index)
        if not (ours and theirs and ours.value > 0 and theirs.value > 0):
            return None
        return theirs.amount / ours.amount if self.lower_is_better else ours.amount / theirs.amount


def find_roles(section: Section, explained: Mapping[Column, Explanation | None]) -> Roles:
    if section.is_profile:
        return Roles(section.column(Statistic.AVERAGE), lower_is_better=True)
    if section.is_by_metric and any(column.kind is Kind.UNKNOWN for column in section.columns):
        return Roles()
    ratios = {column: explained[column] for column in explained if column.kind is Kind.RATIO}
    named = _by_name(measures_of(section))
    offers = [
        roles
        for column, found in ratios.items()
        if found and found.relation.against is None and (roles := _by_ratio(column, found))
    ]
    fitting = [offer for offer in offers if named.kernel in (None, offer.kernel)]
    if len(offers) == 1 or (fitting and named.kernel):
        return (fitting or offers)[0]
    if len({offer.kernel for offer in offers}) == 1:
        return offers[0]
    speedups = [column for column in ratios if is_speedup(column)]
    if len(speedups) == 1 and named.baseline is None:
        return Roles(named.kernel, None, named.lower_is_better, speedups[0])
    return named


def implies_times(section: Section) -> bool | None:
    """Whether the headers and speed-ups alone mark the numbers as times, or else as rates."""
    ratios = (column for column in section.columns if column.kind is Kind.RATIO)
    return find_roles(section, {ratio: explain(section, ratio) for ratio in ratios}).lower_is_better


def _by_ratio(column: Column, explanation: Explanation) -> Roles | None:
    above, below = explanation.relation.above, explanation.relation.below
    named = _by_name([above, below])
    lower_is_better = _lower_is_better(above)
    if lower_is_better is None:
        if not (is_speedup(column) and named.baseline):
            return None
        # The baseline over the kernel is better when higher only if both are times.
        lower_is_better = named.baseline == above
    kernel, baseline = (below, above) if lower_is_better else (above, below)
    if named.baseline == baseline or (named.baseline is None and is_speedup(column)):
        return Roles(kernel, baseline, lower_is_better, column)
    return None


def _by_name(measures: Sequence[Column]) -> Roles:
    kinds = (Kind.TIME, *RATES, Kind.UNKNOWN)
    by_kind = ([column for column in measures if column.kind is kind] for kind in kinds)
    alike = next(filter(None, by_kind), [])
    for typical in (Statistic.AVERAGE, Statistic.MEDIAN, None):
        if found := [column for column in alike if column.statistic is typical]:
            alike = found
            break
    if len(alike) == 1:
        is_baseline = alike[0].words & BASELINES
        return Roles() if is_baseline else Roles(alike[0], None, _lower_is_better(alike[0]))
    own = [column for column in alike if column.words & OWN - {"kernel"}]
    libraries = [column for column in alike if column.words & LIBRARIES and column not in own]
    baselines = [column for column in alike if column.words & BASELINES] or libraries
    rest = [column for column in alike if column not in baselines]
    kernels = rest if len(rest) == 1 else [column for column in rest if column in own]
    if len(kernels) != 1:
        return Roles()
    others = baselines or [column for column in rest if column != kernels[0]]
    baseline = others[0] if len(others) == 1 else None
    return Roles(kernels[0], baseline, _lower_is_better(kernels[0]))


def _lower_is_better(column: Column) -> bool | None:
    if column.kind is not Kind.UNKNOWN:
        return column.kind is Kind.TIME
    return True if column.words & {"time", "latency", "duration", "runtime"} else None
