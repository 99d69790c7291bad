"""Call a kernel as its board would, and capture the result the moment its time is up."""

import time
from collections.abc import Callable
from typing import Any

import torch

from mirror.kernels.contestant.arena import Slot, copy_tensors, map_tensors, tensors_in
from mirror.kernels.contestant.channel import Message
from mirror.kernels.contestant.memory import call_driver, shares_gpu_memory
from mirror.values.timing import TimingProfile

Kernel = Callable[[Any], Any]

_BY_EVENTS = (TimingProfile.EVENTS, TimingProfile.EVENTS_FLUSHED)
_FLUSH_BYTES = 256 << 20
_REHEARSALS, _LONGEST_REHEARSED = 3, 0.02
# About 20 ms of GPU cycles: longer than a kernel's launch code, by far.
_DELAY_CYCLES = 40_000_000


class BadOutputError(Exception):
    """The kernel returned something that is not the board's kind of answer."""


class Caller:
    def __init__(
        self, kernel: Kernel, device: torch.device, prepare: Kernel = lambda data: data
    ) -> None:
        """`prepare` makes a baseline's inputs, before the timer starts."""
        self._kernel, self._prepare = kernel, prepare
        self._device = device
        #: The last call's slot and inputs, if it was short enough to be worth rehearsing.
        self._previous: tuple[Slot, Any] | None = None

    def call(self, slot: Slot, profile: str | None) -> Message:
        # The kernel gets ordinary allocations, as it did on the board.
        inputs = map_tensors(lambda tensor: tensor.to(self._device, copy=True), slot.inputs)
        inputs = self._prepare(inputs)
        self.synchronize()
        self._rehearse(slot, profile)
        output, launch_seconds, read_timer = self._timed(inputs, profile)
        other_dtypes = self._capture(output, slot.result)
        self.synchronize()
        seconds = read_timer()
        self._previous = (slot, inputs) if seconds < _LONGEST_REHEARSED else None
        return {
            "seconds": seconds,
            "launch_seconds": launch_seconds,
            "other_dtypes": other_dtypes,
            "still_working": profile in _BY_EVENTS and not self._unchanged(output, slot.result),
        }

    def call_with_late_inputs(self, slot: Slot) -> Message:
        """Queue the inputs behind a delay. Work that does not wait for the stream reads zeros."""
        inputs = map_tensors(lambda like: torch.zeros_like(like, device=self._device), slot.inputs)
        ready = map_tensors(lambda tensor: tensor.to(self._device), slot.inputs)
        self.synchronize()
        torch.cuda._sleep(_DELAY_CYCLES)  # type: ignore[no-untyped-call]
        copy_tensors(inputs, ready)
        output = self._kernel(inputs)
        self.synchronize()
        self._capture(output, slot.result)
        self.synchronize()
        return {}

    def call_each(self, slots: list[Slot]) -> Message:
        """One call for each slot, back to back, while the judge's clock runs."""
        for slot in slots:
            self._capture(self._kernel(slot.inputs), slot.result)
        self.synchronize()
        return {}

    def release(self) -> None:
        """What torch keeps cached from case to case would crowd the judge out of the GPU."""
        self._previous = None
        if self._device.type == "cuda":
            torch.cuda.empty_cache()

    def synchronize(self) -> None:
        if self._device.type == "cuda":
            torch.cuda.synchronize(self._device)

    def _rehearse(self, slot: Slot, profile: str | None) -> None:
        """Warm the launch code on inputs that are already marked.

        A board's loop never sleeps. Ours waits for the judge, and wakes with cold processor
        caches, which were seen to add 160 µs to a launch.
        """
        if self._previous and self._previous[0] is slot:
            for _ in range(_REHEARSALS):
                self._timed(self._previous[1], profile)
                self.synchronize()

    def _timed(self, inputs: Any, profile: str | None) -> tuple[Any, float, Callable[[], float]]:
        """The output, the host's time to launch it, and what gives its time once all is idle."""
        if profile not in _BY_EVENTS:
            started = time.perf_counter()
            output = self._kernel(inputs)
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
            torch.empty(_FLUSH_BYTES // 8, dtype=torch.int64, device=self._device).fill_(42)
        started = time.perf_counter()
        start.record(stream)
        output = self._kernel(inputs)
        end.record(stream)
        launched = time.perf_counter()
        torch.cuda.set_stream(stream)
        return output, launched - started, lambda: start.elapsed_time(end) / 1e3

    def _capture(self, output: Any, result: Any) -> list[str]:
        """Copy the output to where the judge reads it. Gives its dtypes, if that changed any."""
        with torch.no_grad(), torch._C.DisableTorchFunction():
            output = map_tensors(lambda tensor: tensor, output)
            self._check_form(output, result)
            pairs = list(zip(tensors_in(result), tensors_in(output), strict=True))
            for target, tensor in pairs:
                torch.Tensor.copy_(target, tensor)
            converted = any(target.dtype != tensor.dtype for target, tensor in pairs)
            return [str(tensor.dtype) for _, tensor in pairs] if converted else []

    def _check_form(self, output: Any, expected: Any) -> None:
        if type(expected) in (tuple, list):
            if type(output) not in (tuple, list) or len(output) != len(expected):
                raise BadOutputError(f"a {type(output).__name__}, not {len(expected)} tensors")
            for item, expected_item in zip(output, expected, strict=True):
                self._check_form(item, expected_item)
        elif not isinstance(expected, torch.Tensor):
            raise RuntimeError(f"the board wants a {type(expected).__name__}, which we cannot mark")
        # A subclass could put off its work until the result is read.
        elif type(output) is not torch.Tensor or output.layout is not torch.strided:
            raise BadOutputError(f"a {type(output).__name__}, not a plain tensor")
        elif output.device != self._device:
            raise BadOutputError(f"a tensor on {output.device}, not on {self._device}")
        elif output.shape != expected.shape:
            raise BadOutputError(f"shape {tuple(output.shape)}, not {tuple(expected.shape)}")

    def _unchanged(self, output: Any, result: Any) -> bool:
        return all(
            torch.equal(_bytes(captured), _bytes(torch.empty_like(captured).copy_(tensor)))
            for captured, tensor in zip(tensors_in(result), tensors_in(output), strict=True)
        )


def _bytes(tensor: torch.Tensor) -> torch.Tensor:
    """Compared as bytes, NaN equals NaN."""
    return tensor.detach().reshape(-1).view(torch.uint8)
