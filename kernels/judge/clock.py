"""The judge's own clock: a bound on a kernel's time that its process cannot forge.

Each call gets inputs that were secret until then, and is checked before the next. No call is left
out of the mean. docs/timing.md has the reasoning.
"""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any

from mirror.kernels.contestant.arena import Arena, Layout, copy_tensors, map_tensors, tensors_in
from mirror.kernels.contestant.gate import Gate
from mirror.kernels.contestant.memory import call_driver
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.remote import RemoteContestant
from mirror.kernels.judge.spot_check import SpotCheck, Unreadable, spot_check_in_place
from mirror.kernels.judge.stop import Stop
from mirror.kernels.judge.stopwatch import Intervals, Stopwatch
from mirror.kernels.problems.cases import Case
from mirror.values.runs import Result
from mirror.values.timing import TimingProfile, error_of_mean

_IDLE_CALLS = 9
# Under MPS, processes share the GPU's cores and there is no switch to see. Beside a busy process,
# an idle call waits for that one's time slice, and subtracting the wait would flatter a kernel.
_SHORTEST_HANDOVER, _LONGEST_HANDOVER, _STEADY_WITHIN = 30e-6, 1e-3, 10e-6
_MOST_MOVES = 6
# Bytes a second. A copy from a permuted view is many times slower than a plain one.
_SLOWEST_COPY = 50e9
_SETTLED_SHARE, _SETTLED_SECONDS = 0.01, 1e-6
_FEWEST_LONG_CALLS, _ENOUGH_SECONDS = 3, 0.5
_MOST_OVER_FEWEST, _REPEATED_READINGS = 4, 2
_NEAR_SHARE, _NEAR_SECONDS = 1.08, 5e-6


@dataclass(frozen=True)
class Reading:
    #: Seconds for each call, less the hand-over.
    samples: tuple[float, ...]
    #: Whether they include a copy of the result, which the judge could not read in place.
    includes_copy: bool
    #: The least that the quickest call can have taken, with all that may be the judge's taken off.
    least: float

    @property
    def mean(self) -> float:
        return statistics.fmean(self.samples)


class JudgeClock:
    """For one case. Make it before the submission is loaded, while the contestant is ours."""

    def __init__(
        self,
        contestant: RemoteContestant,
        examiner: Examiner,
        case: Case,
        layout: Layout,
        profile: TimingProfile,
    ) -> None:
        self._contestant, self._examiner = contestant, examiner
        self._case, self._layout, self._profile = case, layout, profile
        with self._sharing() as (arena, stopwatch):
            check = SpotCheck(tensors_in(arena.slots[0].result))
            call = partial(contestant.ask, "call-idle")
            idle = [stopwatch.time(0, call, check.read)[0] for _ in range(_IDLE_CALLS)]
            tiny_launch = min(stopwatch.tiny_launch_seconds() for _ in range(3))
        self._usual = Intervals(*map(statistics.median, zip(*idle, strict=True)))
        quickest = min(intervals.call for intervals in idle)
        self.is_calibrated = (
            _SHORTEST_HANDOVER < quickest < _LONGEST_HANDOVER
            and self._usual.call - quickest < _STEADY_WITHIN
        )
        #: What the GPU's two switches between processes add to each call.
        self.handover = quickest - tiny_launch if self.is_calibrated else 0.0

    def read(self, fewest_calls: int, figure: float) -> Reading:
        """A busy host launches calls late for a while, so such a reading is taken again.

        Each is the mean of all its calls. A later one never stops early, or a kernel that is slow
        now and then could hope for a short run without a slow call.
        """
        most = _MOST_OVER_FEWEST * fewest_calls
        best = self._read(fewest_calls, most)
        for _ in range(_REPEATED_READINGS):
            if not _looks_disturbed(best.samples, figure) or most * figure > _ENOUGH_SECONDS:
                break
            best = min(best, self._read(most, most), key=lambda reading: reading.mean)
        return best

    def read_for_median(self, calls: int) -> Reading:
        """A few late calls do not move a median, so it needs no more calls and no second try."""
        return self._read(calls, calls)

    def _read(self, fewest_calls: int, most_calls: int) -> Reading:
        is_enough = partial(_has_enough, fewest_calls=fewest_calls, most_calls=most_calls)
        with self._sharing() as (arena, stopwatch):
            for slot in arena.slots if self._layout["host_size"] else ():
                # The host's tensors keep these values, which serve if they are the same each time.
                copy_tensors(slot.inputs, self._examiner.fresh_inputs(self._case))
            try:
                samples, copied = self._sample(arena, stopwatch, is_enough, copy=False), 0
            except Unreadable:
                samples = self._sample(arena, stopwatch, is_enough, copy=True)
                copied = self._layout["slot_size"] - self._layout["input_size"]
        ours = copied / _SLOWEST_COPY + (0 if self.is_calibrated else math.fsum(self._usual))
        return Reading(samples, includes_copy=copied > 0, least=min(samples) - ours)

    @contextmanager
    def _sharing(self) -> Iterator[tuple[Arena, Stopwatch]]:
        """Two slots, since on the board no call's inputs have the addresses of the last's."""
        device = self._examiner.device
        with closing(Gate(device.torch)) as gate, self._contestant.share(self._layout, 2) as arena:
            self._contestant.ask("attach-gate", fds=[gate.fd])
            yield arena, Stopwatch(device, arena, gate, self._profile)

    def _sample(
        self,
        arena: Arena,
        stopwatch: Stopwatch,
        is_enough: Callable[[list[float]], bool],
        *,
        copy: bool,
    ) -> tuple[float, ...]:
        """Each slot's first call shows where the kernel puts its result, and is not counted."""
        checks = [SpotCheck(tensors_in(slot.result)) for slot in arena.slots]
        expected: dict[int, Any] = {}
        samples: list[float] = []
        moves, slots = 0, cycle(range(len(checks)))
        with ExitStack() as mappings:
            while not is_enough(samples):
                slot = next(slots)
                seconds, places, was_finished = self._call(
                    arena, stopwatch, slot, checks[slot], copy
                )
                if slot not in expected or not (copy or places == expected[slot]):
                    # Dropping this call alone would let a kernel choose which of its calls count.
                    expected[slot], samples, moves = places, [], moves + 1
                    if moves > _MOST_MOVES:
                        raise Unreadable
                    if not copy:
                        checks[slot] = spot_check_in_place(self._contestant, arena, places)
                        mappings.callback(checks[slot].close)
                elif was_finished:
                    samples.append(seconds)
                elif copy:
                    raise Stop(Result.SUSPECT, "a result changed after the judge's clock stopped")
                else:
                    # Or the kernel freed the memory that we map, and got its address again.
                    raise Unreadable
        return tuple(samples)

    def _call(
        self, arena: Arena, stopwatch: Stopwatch, slot: int, check: SpotCheck, copy: bool
    ) -> tuple[float, Any, bool]:
        """Its seconds, where it says that its result lies, and whether that was there in time."""
        data = self._examiner.fresh_inputs(self._case)
        stopwatch.set_inputs(data)
        check.choose_elements()
        if self._examiner.device.is_gpu and self._profile.method.flush_bytes:
            call_driver("cuCtxResetPersistingL2Cache")
        call = partial(
            self._contestant.ask, "call-gated", slot=slot, profile=self._profile, copy=copy
        )
        intervals, reply = stopwatch.time(slot, call, check.read)
        # The contestant can still write to the slot, so both looks are at one private copy.
        result = map_tensors(lambda tensor: tensor.clone(), arena.slots[slot].result)
        self._examiner.check(self._case, data, result)
        return self._charge(intervals), reply.get("places"), check.saw(result)

    def _charge(self, intervals: Intervals) -> float:
        """The judge's own steps are free, unless they took so long that the kernel ran in them."""
        if not self.is_calibrated:
            return math.fsum(intervals)
        delays = (intervals.before - self._usual.before, intervals.after - self._usual.after)
        # Running there would cost a kernel two more switches, which is eight times this.
        intruded = sum(delay for delay in delays if delay > self.handover / 8)
        if intervals.call < self.handover:
            # The GPU never switched, so whatever computed this result was not held back by us.
            return math.fsum(intervals)
        return intervals.call - self.handover + intruded


def _looks_disturbed(samples: Sequence[float], figure: float) -> bool:
    """Whether the quickest call bears out the figure, and the mean does not."""
    return min(samples) <= _NEAR_SHARE * figure + _NEAR_SECONDS < statistics.fmean(samples)


def _has_enough(samples: list[float], fewest_calls: int, most_calls: int) -> bool:
    if len(samples) >= _FEWEST_LONG_CALLS and sum(samples) > _ENOUGH_SECONDS:
        return True
    if len(samples) < fewest_calls:
        return False
    settled = max(_SETTLED_SHARE * statistics.fmean(samples), _SETTLED_SECONDS)
    return error_of_mean(samples) <= settled or len(samples) >= most_calls
