"""A ranked case's samples: which of them count, and when there are enough."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from mirror.values.timing import error_of_mean

# The boards' stopping rule, except that they will stop at three samples that happen to agree.
_FEWEST_SAMPLES, ENOUGH_SAMPLES, MOST_SAMPLES = 3, 10, 100
_RELATIVE_ERROR, _KERNEL_SECONDS, WALL_SECONDS = 0.001, 30, 120
_STALL_SECONDS, _STALL_SHARE = 20e-6, 0.1


class Sample(NamedTuple):
    seconds: float
    #: How long the host took to launch the call.
    launch_seconds: float


def find_stalls(samples: Sequence[Sample]) -> tuple[int, ...]:
    """The places of the samples that are slow because the host was. Always under half of them.

    A shared host pauses a process for hundreds of microseconds now and then, and the GPU waits.
    A sample that is slow on the GPU's own account is no stall.
    """
    usual, usual_launch = (statistics.median(column) for column in zip(*samples, strict=True))
    late = usual_launch + max(_STALL_SECONDS, _STALL_SHARE * usual_launch)
    return tuple(
        place
        for place, sample in enumerate(samples)
        if sample.launch_seconds > late and sample.seconds > usual
    )


def counted_times(samples: Sequence[Sample]) -> list[float]:
    stalls = find_stalls(samples)
    return [sample.seconds for place, sample in enumerate(samples) if place not in stalls]


def has_enough(samples: Sequence[Sample], wall_seconds: float, most: int = MOST_SAMPLES) -> bool:
    if len(samples) < _FEWEST_SAMPLES:
        return False
    times = counted_times(samples)
    if len(samples) >= most or sum(times) > _KERNEL_SECONDS:
        return True
    standard_error = error_of_mean(times) / 2
    settled = standard_error < _RELATIVE_ERROR * statistics.fmean(times)
    return wall_seconds > WALL_SECONDS or (settled and len(times) >= ENOUGH_SAMPLES)
