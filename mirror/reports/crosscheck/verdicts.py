"""A verdict on one number, and the wording that the checks share."""

import math
from dataclasses import dataclass

from mirror.reports.parsing.numbers import Interval, Number
from mirror.values.benchmarks import Support

TOO_LARGE = "the report is too large to check in full"


@dataclass(frozen=True)
class Verdict:
    status: Support
    reason: str
    #: The value in the profiler file, which is more precise than the printed one.
    exact: Interval | None = None


#: By a row's line and a column's index.
Verdicts = dict[tuple[int, int], Verdict]


def in_unit_of(amount: float, printed: Number) -> str:
    """`amount` in the unit of `printed`, with enough digits to tell the two apart."""
    shown = amount / printed.scale
    has = math.log10(abs(printed.value) / printed.step) if printed.value and printed.step else 0
    needs = math.log10(abs(shown)) if 1 < abs(shown) < math.inf else 0
    text = f"{shown:,.{min(int(max(has, needs, 2)) + 3, 15)}g}"
    gap = " " * (printed.unit is not None and printed.unit.name not in ("x", "%"))
    return f"{text}{gap}{printed.unit.name if printed.unit else ''}"
