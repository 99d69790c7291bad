"""Call a kernel as its board would, and capture the result the moment its time is up."""

import time
from collections.abc import Callable
from typing import Any

import torch

from mirror.kernels.contestant.arena import Slot, copy_tensors, map_tensors
from mirror.kernels.contestant.channel import Message
from mirror.kernels.contestant.launches import take_launch_error
from mirror.kernels.contestant.memory import call_driver, shares_gpu_memory
from mirror.kernels.contestant.outputs import capture, is_unchanged
from mirror.values.timing import FLUSH_BYTES, TimingProfile

Kernel = Callable[[Any], Any]

_BY_EVENTS = (TimingProfile.EVENTS, TimingProfile.EVENTS_FLUSHED)
REHEARSALS, LONGEST_REHEARSED = 3, 0.02
# About 20 ms of GPU cycles: longer than a kernel's launch code, by far.
_DELAY_CYCLES = 40_000_000


class Caller:
    def __init__(
        self, kernel: Kernel, device: torch.device, prepare: Kernel = lambda data: data
    ) -> None:
        """`prepare` makes a baseline's inputs, before the timer starts."""
        self.kernel, self._prepare = kernel, prepare
        self._device = device
        #: The last call's inputs. As on the board, they still hold their addresses during the next.
        self._previous: Any = None
        self._is_worth_rehearsing = False

    def call(self, slot: Slot, profile: str | None) -> Message:
        # The kernel gets ordinary allocations, as it did on the board.
        inputs = map_tensors(lambda tensor: tensor.to(self._device, copy=True), slot.inputs)
        inputs = self._prepare(inputs)
        self.synchronize()
        self._rehearse(profile)
        untouched = map_tensors(_new_object, inputs)
        output, launch_seconds, read_timer = self._timed(inputs, profile)
        launch_error = take_launch_error(self._device)
        other_dtypes = capture(output, slot.result, self._device)
        self.synchronize()
        seconds = read_timer()
        self._previous, self._is_worth_rehearsing = untouched, seconds < LONGEST_REHEARSED
        return {
            "seconds": seconds,
            "launch_seconds": launch_seconds,
            "other_dtypes": other_dtypes,
            "launch_error": launch_error,
            "still_working": profile in _BY_EVENTS and not is_unchanged(output, slot.result),
        }

    def call_with_late_inputs(self, slot: Slot) -> Message:
        """Queue the inputs behind a delay. Work that does not wait for the stream reads zeros."""
        inputs = map_tensors(lambda like: torch.zeros_like(like, device=self._device), slot.inputs)
        ready = map_tensors(lambda tensor: tensor.to(self._device), slot.inputs)
        self.synchronize()
        torch.cuda._sleep(_DELAY_CYCLES)  # type: ignore[no-untyped-call]
        copy_tensors(inputs, ready)
        output = self.kernel(inputs)
        self.synchronize()
        capture(output, slot.result, self._device)
        self.synchronize()
        return {}

    def release(self) -> None:
        """What torch keeps cached from case to case would crowd the judge out of the GPU."""
        self._previous, self._is_worth_rehearsing = None, False
        if self._device.type == "cuda":
            torch.cuda.empty_cache()

    def synchronize(self) -> None:
        if self._device.type == "cuda":
            torch.cuda.synchronize(self._device)

    def _rehearse(self, profile: str | None) -> None:
        """Warm the launch code on inputs that are already checked.

        A board's loop never sleeps. Ours waits for the judge, and wakes with cold processor
        caches, which were seen to add 160 µs to a launch.
        """
        if self._is_worth_rehearsing:
            for _ in range(REHEARSALS):
                self._timed(map_tensors(_new_object, self._previous), profile)
                self.synchronize()

    def _timed(self, inputs: Any, profile: str | None) -> tuple[Any, float, Callable[[], float]]:
        """The output, the host's time to launch it, and what gives its time once all is idle."""
        if profile not in _BY_EVENTS:
            started = time.perf_counter()
            output = self.kernel(inputs)
            launched = time.perf_counter()
            self.synchronize()
            seconds = time.perf_counter() - started
            return output, launched - started, lambda: seconds
        stream = torch.cuda.current_stream()
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
        if profile == TimingProfile.EVENTS_FLUSHED:
            if shares_gpu_memory(self._device):
                call_driver("cuCtxResetPersistingL2Cache")
            # No wait follows: on the board, the launch code runs while the fill does.
            torch.empty(FLUSH_BYTES // 8, dtype=torch.int64, device=self._device).fill_(42)
        started = time.perf_counter()
        start.record(stream)
        output = self.kernel(inputs)
        end.record(stream)
        launched = time.perf_counter()
        torch.cuda.set_stream(stream)
        return output, launched - started, lambda: start.elapsed_time(end) / 1e3


def _new_object(tensor: torch.Tensor) -> torch.Tensor:
    """A kernel may keep notes on a tensor or in a container, and the board passes neither twice."""
    return tensor.view(tensor.shape)
