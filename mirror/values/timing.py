"""How each board takes a time. Numbers from different profiles are never compared."""

import math
import statistics
from collections.abc import Sequence
from enum import StrEnum


class TimingProfile(StrEnum):
    #: Device events around one call, queued behind a 256 MiB fill that empties the L2 cache.
    EVENTS_FLUSHED = "events-flushed"
    #: Device events around one call, with the cache left warm.
    EVENTS = "events"
    #: The host's clock around one call and the wait for the device.
    HOST_CLOCK = "host-clock"


FLUSH_BYTES = 256 << 20
_CLOCK_RATIO, _CLOCK_MARGIN = 1.5, 50e-6


def clock_limit(figure: float) -> float:
    """The most that the judge's clock may read for a call without contradicting `figure`."""
    return figure * _CLOCK_RATIO + _CLOCK_MARGIN


def measured_seconds(figure: float, reading: float | None) -> float:
    """The longer of the two, so that a kernel's own figure can only count against it.

    The judge's reading cannot be forged, but hides some launch code that the figure includes.
    """
    return max(figure, reading or 0)


def error_of_mean(samples: Sequence[float]) -> float:
    """Two standard errors: the true mean is this near to the samples' about 19 times in 20."""
    return 2 * statistics.stdev(samples) / math.sqrt(len(samples)) if len(samples) > 1 else 0.0


def format_seconds(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    if seconds >= 0.01:
        return f"{seconds * 1e3:.2f} ms"
    return f"{seconds * 1e6:,.1f} µs" if seconds >= 1e-7 else f"{seconds:.2g} s"


def format_with_error(seconds: float, error: float | None) -> str:
    return format_seconds(seconds) + (f" ±{error / seconds:.1%}" if error else "")
