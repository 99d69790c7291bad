"""Ratios over a benchmark report's shapes, with a line where the two kernels are equal."""

import math
from collections.abc import Mapping, Sequence

from mirror.output.axes import Axis, Mark
from mirror.web.plots import Plot, spread


def ratios_plot(shapes: Sequence[str], series: Mapping[str, Sequence[float | None]]) -> Plot | None:
    """Each series has its style as a key, and a ratio for each shape. One dot makes no plot."""
    drawn = [
        (style, place, ratio)
        for style, ratios in series.items()
        for place, ratio in enumerate(ratios)
        if ratio and 0 < ratio < math.inf
    ]
    if len(drawn) < 2:
        return None
    axis = Axis([1, *(ratio for _, _, ratio in drawn)], "{:,.6g}".format)
    size = "large " if len(shapes) < 20 else ""
    dots = [
        Mark(spread(at, len(shapes)), axis.y(ratio), f"{shapes[at]}: {ratio:.3f}", size + style)
        for style, at, ratio in drawn
    ]
    labels = [Mark(0, label=shapes[0][:28], style="first")]
    labels += [Mark(100, label=shapes[-1][:28], style="last")] * (len(shapes) > 1)
    return Plot(
        dots, axis.ticks(), [Mark(y=axis.y(1), style="tie")], labels, (), axis.is_logarithmic
    )
