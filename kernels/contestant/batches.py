"""Samples of several calls, in a row or from a CUDA graph. Each call has a slot of its own."""

import statistics
import time
from collections.abc import Sequence
from typing import Any

import torch

from mirror.kernels.contestant.arena import Slot, copy_tensors, own_copy
from mirror.kernels.contestant.calls import (
    LONGEST_REHEARSED,
    REHEARSALS,
    Caller,
    new_objects,
    timing_events,
)
from mirror.kernels.contestant.channel import Message
from mirror.kernels.contestant.errors import kernel_runs
from mirror.kernels.contestant.launches import take_launch_error
from mirror.kernels.contestant.outputs import capture, is_unchanged
from mirror.values.timing import FLUSH_BYTES, TimingProfile

# A difference of two times can be zero or less.
_SHORTEST = 2e-7


class BatchCaller:
    """For one case."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self._device = caller, caller.device
        #: The last batch's inputs, which hold their addresses during the next.
        self._previous: list[Any] = []
        self._is_worth_rehearsing = False
        self._graph: _Graph | None = None

    def call(self, slots: Sequence[Slot], profile: str) -> Message:
        method = TimingProfile(profile).method
        if method.is_graph:
            self._graph = self._graph or _Graph(self._caller, slots[0])
            return self._graph.replay(slots)
        return self._in_a_row(slots, method.flush_bytes)

    def release(self) -> None:
        self._previous, self._graph = [], None

    def _in_a_row(self, slots: Sequence[Slot], flush_bytes: int) -> Message:
        """As on the board, every output is kept until the last call has ended."""
        caller, kernel = self._caller, self._caller.kernel
        inputs = [own_copy(slot.inputs, slot.on_host, self._device) for slot in slots]
        untouched, inputs = new_objects(inputs), caller.arguments(inputs)
        caller.synchronize()
        self._rehearse()
        stream, (start, end) = torch.cuda.current_stream(), timing_events(2)
        caller.flush(flush_bytes)
        with kernel_runs():
            started = time.perf_counter()
            start.record(stream)
            outputs = [kernel(data) for data in inputs]
            end.record(stream)
            launched = time.perf_counter()
        torch.cuda.set_stream(stream)
        launch_error = take_launch_error(self._device)
        pairs = [(output, slot.result) for output, slot in zip(outputs, slots, strict=True)]
        # The last call's first: it has had the least time to finish after the timer.
        other_dtypes = [capture(output, to, self._device) for output, to in reversed(pairs)]
        caller.synchronize()
        seconds = start.elapsed_time(end) / 1e3 / len(slots)
        self._previous, self._is_worth_rehearsing = untouched, seconds < LONGEST_REHEARSED
        return {
            "seconds": seconds,
            "launch_seconds": (launched - started) / len(slots),
            "other_dtypes": max(other_dtypes),
            "launch_error": launch_error,
            "still_working": not all(is_unchanged(*pair) for pair in pairs),
        }

    def _rehearse(self) -> None:
        for data in self._previous[:REHEARSALS] if self._is_worth_rehearsing else ():
            arguments = self._caller.arguments(data)
            with kernel_runs():
                self._caller.kernel(arguments)
        self._caller.synchronize()


class _Graph:
    """One call between two flushes, as each of the board's calls is. Their time is taken off."""

    def __init__(self, caller: Caller, slot: Slot) -> None:
        self._caller, device = caller, caller.device
        self._inputs = own_copy(slot.inputs, slot.on_host, device)
        self._cache = torch.empty(FLUSH_BYTES // 8, dtype=torch.int64, device=device)
        self._flushes, self._call = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        self._cache.zero_()
        with torch.cuda.graph(self._flushes):
            self._cache.zero_()
            self._cache.zero_()
        warm_up = caller.arguments(own_copy(slot.inputs, slot.on_host, device))
        arguments = caller.arguments(new_objects(self._inputs))
        with kernel_runs():
            caller.kernel(warm_up)  # Nothing can be compiled during a capture.
            caller.synchronize()
            with torch.cuda.graph(self._call):
                self._cache.zero_()
                self._output = caller.kernel(arguments)
                self._cache.zero_()

    def replay(self, slots: Sequence[Slot]) -> Message:
        device, timers = self._caller.device, [timing_events(4) for _ in slots]
        for slot, events in zip(slots, timers, strict=True):
            copy_tensors(self._inputs, slot.inputs)
            for graph, (start, end) in ((self._flushes, events[:2]), (self._call, events[2:])):
                # The host launches the graph while the GPU is busy with this.
                self._caller.flush(FLUSH_BYTES)
                self._cache.zero_()
                start.record()
                graph.replay()
                end.record()
            other_dtypes = capture(self._output, slot.result, device)
        self._caller.synchronize()
        # Medians, since one late launch would outweigh a kernel of a few microseconds.
        flushes = statistics.median(start.elapsed_time(end) for start, end, _, _ in timers)
        call = statistics.median(start.elapsed_time(end) for _, _, start, end in timers)
        return {
            "seconds": max((call - flushes) / 1e3, _SHORTEST),
            "launch_seconds": _SHORTEST,
            "other_dtypes": other_dtypes,
            "launch_error": take_launch_error(device),
        }
