"""How each board takes a time. Numbers from different profiles are never compared."""

from datetime import UTC, datetime
from enum import StrEnum


class TimingProfile(StrEnum):
    #: Device events around one call, queued behind a 256 MiB fill that empties the L2 cache.
    EVENTS_FLUSHED = "events-flushed"
    #: Device events around one call, with the cache left warm.
    EVENTS = "events"
    #: The host's clock around one call and the wait for the device.
    HOST_CLOCK = "host-clock"


_PMPP = (
    "conv2d",
    "grayscale",
    "histogram",
    "matmul",
    "prefixsum",
    "sort",
    "vectoradd",
    "vectorsum",
)
_PMPP_V2 = tuple(f"{name}_v2" for name in _PMPP)
_OUR_OWN = ("linear_int8", "matmul_f32", "reduction_f32", "vectoradd_f32")
_PROFILES = {
    **dict.fromkeys(_PMPP_V2, TimingProfile.EVENTS_FLUSHED),
    **dict.fromkeys(_PMPP, TimingProfile.HOST_CLOCK),
    # Our own problems, for the jobs of benchmark reports.
    **dict.fromkeys(_OUR_OWN, TimingProfile.EVENTS_FLUSHED),
    "trimul": TimingProfile.EVENTS,
    "amd-fp8-mm": TimingProfile.HOST_CLOCK,
    "amd-identity": TimingProfile.HOST_CLOCK,
    "amd-mixture-of-experts": TimingProfile.HOST_CLOCK,
    "amd-mla-decode": TimingProfile.HOST_CLOCK,
}
_PMPP_V2_GOT_EVENTS = datetime(2025, 9, 11, tzinfo=UTC)
_CLOCK_RATIO, _CLOCK_MARGIN = 1.5, 50e-6


def timing_profile(board: str, submitted: datetime | None = None) -> TimingProfile | None:
    """The profile that `board` used on that date (by default today), or None if it is unknown."""
    if board in _PMPP_V2 and submitted and submitted < _PMPP_V2_GOT_EVENTS:
        return TimingProfile.HOST_CLOCK
    return _PROFILES.get(board)


def clock_limit(figure: float) -> float:
    """The most that the judge's clock may read, for a call, if it is to agree with `figure`."""
    return figure * _CLOCK_RATIO + _CLOCK_MARGIN


def format_seconds(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    if seconds >= 0.01:
        return f"{seconds * 1e3:.2f} ms"
    return f"{seconds * 1e6:,.1f} µs" if seconds >= 1e-7 else f"{seconds:.2g} s"
