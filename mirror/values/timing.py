"""How each board takes a time. Numbers from different profiles are never compared."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

FLUSH_BYTES = 256 << 20
_LONG_FLUSH, _LONGEST_FLUSH = 4096 << 20, 64_000 << 20


class TimingProfile(StrEnum):
    #: Device events around one call, queued behind a 256 MiB fill that empties the L2 cache.
    EVENTS_FLUSHED = "events-flushed"
    #: Device events around one call, with the cache left warm.
    EVENTS = "events"
    #: The host's clock around one call and the wait for the device.
    HOST_CLOCK = "host-clock"
    # `_METHODS` describes the rest.
    EVENTS_MEDIAN = "events-median"
    EVENTS_4G = "events-4g"
    EVENTS_62G = "events-62g"
    BATCH_15 = "batch-15"
    BATCH_50 = "batch-50"
    BATCH_50_4G = "batch-50-4g"
    BATCH_SIZED = "batch-sized"
    GRAPH = "graph"

    @property
    def method(self) -> "Method":
        return _METHODS[self]

    @property
    def meaning(self) -> str:
        """How a time is taken, in sentences."""
        method = self.method
        if self is TimingProfile.HOST_CLOCK:
            sample = "The host's clock times one call and the wait for the device"
        elif method.is_graph:
            sample = "Device events time the replay of one call from a CUDA graph"
        elif method.calls > 1:
            calls = f"{'up to ' if method.batch_bytes else ''}{method.calls} calls in a row"
            sample = f"Device events time {calls}, and the time is divided among them"
        else:
            sample = "Device events time one call"
        cache = "The L2 cache is left warm"
        if size := method.flush_bytes:
            fill = f"{size / 2**30:g} GiB" if size >= 2**30 else f"{size >> 20} MiB"
            cache = f"A {fill} fill before it empties the L2 cache, and hides launch code meanwhile"
        figure = "median" if method.is_median else "mean"
        return f"{sample}. {cache}. A case's time is the {figure} of such samples."


@dataclass(frozen=True)
class Method:
    """How a profile takes its samples, and what it makes of them."""

    #: The fill that is queued before a sample. Launch code is free for as long as it lasts.
    flush_bytes: int = 0
    #: A sample is the mean of this many calls, each on its own inputs.
    calls: int = 1
    #: If set, a sample has no more calls than this many bytes of input allow.
    batch_bytes: int | None = None
    #: Whether the call is replayed from a CUDA graph, and so runs no launch code.
    is_graph: bool = False
    #: Whether a case's time is the median of its samples, and not their mean.
    is_median: bool = False

    def calls_for(self, input_bytes: int) -> int:
        if self.batch_bytes is None:
            return self.calls
        return max(1, min(self.calls, self.batch_bytes // max(input_bytes, 1)))

    def figure(self, samples: Sequence[float]) -> float:
        return statistics.median(samples) if self.is_median else statistics.fmean(samples)

    @property
    def hides_launch_code(self) -> bool:
        """Whether milliseconds of it may go uncounted."""
        return self.is_graph or self.flush_bytes > FLUSH_BYTES


_METHODS = {
    TimingProfile.EVENTS_FLUSHED: Method(FLUSH_BYTES),
    TimingProfile.EVENTS: Method(),
    TimingProfile.HOST_CLOCK: Method(),
    TimingProfile.EVENTS_MEDIAN: Method(FLUSH_BYTES, is_median=True),
    TimingProfile.EVENTS_4G: Method(_LONG_FLUSH),
    TimingProfile.EVENTS_62G: Method(_LONGEST_FLUSH),
    TimingProfile.BATCH_15: Method(_LONGEST_FLUSH, calls=15),
    TimingProfile.BATCH_50: Method(_LONGEST_FLUSH, calls=50),
    TimingProfile.BATCH_50_4G: Method(_LONG_FLUSH, calls=50),
    TimingProfile.BATCH_SIZED: Method(FLUSH_BYTES, calls=50, batch_bytes=256 << 20),
    TimingProfile.GRAPH: Method(FLUSH_BYTES, calls=10, batch_bytes=1 << 30, is_graph=True),
}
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


def relative_error(samples: Sequence[float]) -> float:
    return error_of_mean(samples) / statistics.fmean(samples) if samples else 0.0


def format_seconds(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    if seconds >= 0.01:
        return f"{seconds * 1e3:.2f} ms"
    return f"{seconds * 1e6:,.1f} µs" if seconds >= 1e-7 else f"{seconds:.2g} s"


def format_with_error(seconds: float, error: float | None) -> str:
    return format_seconds(seconds) + (f" ±{error / seconds:.1%}" if error else "")
