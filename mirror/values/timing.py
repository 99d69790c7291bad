"""How each board takes a time. Numbers from different profiles are never compared."""

from enum import StrEnum


class TimingProfile(StrEnum):
    #: Device events around one call, queued behind a 256 MiB fill that empties the L2 cache.
    EVENTS_FLUSHED = "events-flushed"
    #: Device events around one call, with the cache left warm.
    EVENTS = "events"
    #: The host's clock around one call and the wait for the device.
    HOST_CLOCK = "host-clock"


_CLOCK_RATIO, _CLOCK_MARGIN = 1.5, 50e-6


def clock_limit(figure: float) -> float:
    """The most that the judge's clock may read, for a call, if it is to agree with `figure`."""
    return figure * _CLOCK_RATIO + _CLOCK_MARGIN


def format_seconds(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    if seconds >= 0.01:
        return f"{seconds * 1e3:.2f} ms"
    return f"{seconds * 1e6:,.1f} µs" if seconds >= 1e-7 else f"{seconds:.2g} s"
