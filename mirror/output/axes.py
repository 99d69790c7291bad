"""The axis of a plot: where a value goes on it, in percent, and its ticks."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

#: Values further apart than this factor get a logarithmic axis.
_WIDEST_LINEAR = 8


class Mark(NamedTuple):
    x: float = 0
    y: float = 0
    label: str = ""
    style: str = ""


class Axis:
    def __init__(self, values: Sequence[float], label: Callable[[float], str]) -> None:
        low, high = min(values), max(values)
        self.is_logarithmic = low > 0 and high / low > _WIDEST_LINEAR
        low, high = self._scaled(low), self._scaled(high)
        # Without a minimum range, noise of a thousandth would fill the plot and look like a trend.
        margin = max((high - low) * 0.1, 0 if self.is_logarithmic else high * 0.02) or 1e-6
        self._low, self._high, self._label = low - margin, high + margin, label

    def y(self, value: float) -> float:
        share = (self._high - self._scaled(value)) / (self._high - self._low)
        return round(100 * min(max(share, 0), 1), 2)

    def ticks(self) -> list[Mark]:
        return [Mark(y=self.y(value), label=self._label(value)) for value in self._round_values()]

    def _round_values(self) -> list[float]:
        if self.is_logarithmic:
            # The upper bound keeps a forged time of 1e308 from overflowing.
            decades = range(math.floor(self._low), min(math.ceil(self._high), 300))
            digits = (1, 2, 5) if self._high - self._low < 2.2 else (1,)
            values = [digit * 10.0**decade for decade in decades for digit in digits]
            inside = [value for value in values if value and 0 < self.y(value) < 100]
            return inside[:: math.ceil(len(inside) / 7) or 1]
        rough = (self._high - self._low) / 5
        if not 1e-300 < rough < 1e300:
            return []
        decade = 10.0 ** math.floor(math.log10(rough))
        step = next(decade * digit for digit in (1, 2, 5, 10) if decade * digit >= rough)
        first, last = math.ceil(max(self._low, 0) / step), math.floor(self._high / step)
        return [count * step for count in range(first, last + 1)]

    def _scaled(self, value: float) -> float:
        return math.log10(value) if self.is_logarithmic else value


def time_label(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 0.01 else (1e6, "µs")
    return f"{seconds * scale:,.6g} {unit}"
