"""Where each mark of a plot goes, in percent, so that text keeps its size at any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate

from mirror.output.axes import Axis, Mark, time_label
from mirror.values.runs import CaseTiming
from mirror.values.timing import format_seconds

_MOST_DOTS = 300
_MOST_LABELS = 5


@dataclass(frozen=True)
class Plot:
    dots: Sequence[Mark]
    #: Horizontal: the axis's ticks, and times to compare the dots with.
    ticks: Sequence[Mark]
    rules: Sequence[Mark]
    #: Under the plot.
    labels: Sequence[Mark]
    #: The corners of a line that is drawn in steps.
    steps: Sequence[Mark]
    is_logarithmic: bool


def samples_plot(timing: CaseTiming, reported: float | None) -> Plot:
    """Each timed call in order. A stall is drawn at the edge if it would squash the others."""
    samples, stalls = timing.samples, set(timing.stalls)
    rules = [(timing.seconds, "measured mean", "ours")]
    if reported is not None:
        rules.append((reported, "reported", "claim"))
    kept = [seconds for place, seconds in enumerate(samples) if place not in stalls]
    axis = Axis([*kept, *(seconds for seconds, _, _ in rules)], time_label)
    dots = [
        Mark(
            spread(place, len(samples)),
            axis.y(samples[place]) if samples[place] > 0 else 100,
            f"Call {place + 1}: {format_seconds(samples[place])}",
            "hollow" if place in stalls else "",
        )
        for place in _thinned(samples)
    ]
    return Plot(
        dots=dots,
        ticks=axis.ticks(),
        rules=[
            Mark(y=axis.y(seconds), label=f"{name} {format_seconds(seconds)}", style=style)
            for seconds, name, style in rules
        ],
        labels=[
            Mark(spread(place, len(samples)), label=f"call {place + 1}")
            for place in sorted({0, len(samples) - 1})
        ],
        steps=(),
        is_logarithmic=axis.is_logarithmic,
    )


def months_plot(months: Sequence[tuple[str, float]]) -> Plot:
    """A dot for the best time of each month, and a line for the record as it stood."""
    ordered = sorted((date.fromisoformat(f"{month}-01"), seconds) for month, seconds in months)
    first = ordered[0][0]
    places = [(day.year - first.year) * 12 + day.month - first.month for day, _ in ordered]
    count = places[-1] + 1
    times = [seconds for _, seconds in ordered]
    axis, records = Axis(times, time_label), list(accumulate(times, min))
    dots = [
        Mark(
            spread(place, count),
            axis.y(seconds),
            f"{day:%B %Y}: {format_seconds(seconds)}",
            "large" if seconds == record else "large hollow",
        )
        for place, (day, seconds), record in zip(places, ordered, records, strict=True)
    ]
    labels = []
    for place in range(0, count, math.ceil(count / _MOST_LABELS)):
        years, month = divmod(first.month - 1 + place, 12)
        labels.append(Mark(spread(place, count), label=f"{first.year + years}-{month + 1:02}"))
    steps = [Mark(dot.x, axis.y(record)) for dot, record in zip(dots, records, strict=True)]
    return Plot(dots, axis.ticks(), (), labels, steps, axis.is_logarithmic)


def spread(place: int, count: int) -> float:
    return round(4 + 92 * place / (count - 1), 2) if count > 1 else 50


def _thinned(samples: Sequence[float]) -> list[int]:
    """The places of the fastest and slowest call of each stretch, so no outlier is hidden."""
    width = math.ceil(2 * len(samples) / _MOST_DOTS)
    stretches = [range(len(samples))[at : at + width] for at in range(0, len(samples), width)]
    if width <= 2:
        return list(range(len(samples)))
    return sorted(
        {pick(stretch, key=samples.__getitem__) for stretch in stretches for pick in (min, max)}
    )
