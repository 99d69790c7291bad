"""Times one call of a kernel in another process, by events on the judge's own GPU stream.

The judge queues all of its steps beforehand: write the inputs, flush the cache, start the clock,
wait for the contestant, stop the clock, and read the result. A GPU runs one process's kernels at
a time, so whatever the contestant computes from those inputs falls between two of the judge's
events. docs/timing.md has the reasoning.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import torch

from mirror.kernels.contestant.arena import Arena, copy_tensors, lay_out
from mirror.kernels.contestant.channel import Message
from mirror.kernels.contestant.gate import Flag, Gate
from mirror.kernels.problems.problem import Data
from mirror.kernels.runner.devices import Device
from mirror.values.timing import FLUSH_BYTES, TimingProfile

_Moment = torch.cuda.Event | float
_HEAD_START_SECONDS = 0.005


class Intervals(NamedTuple):
    """In seconds. They follow each other with no time between."""

    #: The judge writes the inputs, and flushes the cache.
    before: float
    #: The GPU switches to the contestant, runs its kernel, and switches back.
    call: float
    #: The judge reads the result.
    after: float


class Stopwatch:
    """For one arena. On the CPU, which only tests time, a thread stands in for the stream."""

    def __init__(self, device: Device, arena: Arena, gate: Gate, profile: TimingProfile) -> None:
        self._device, self._gate = device, gate
        layout, empty = arena.layout, partial(torch.empty, dtype=torch.int64, device=device.torch)
        size = layout["input_size"]
        self._slots = [
            arena.memory.window(index * layout["slot_size"], size).view(torch.int64)
            for index in range(len(arena.slots))
        ]
        self._secret = empty(size // 8).zero_()
        raw = self._secret.view(torch.uint8)
        self._secret_inputs = lay_out(
            layout["inputs"],
            lambda at, count: raw[at : at + count],
            # No GPU stream can hold back host memory, so those inputs never reach the slot.
            lambda _, count: torch.empty(count, dtype=torch.uint8),
        )
        self._flush = empty(FLUSH_BYTES // 8 if profile.method.flush_bytes and device.is_gpu else 0)
        self._launches_ahead = profile.method.hides_launch_code
        self._counter = empty(1)
        # Loading a kernel for the first time waits for the stream, which later would never move.
        gate.set(Flag.READY)
        gate.set(Flag.DONE)
        self._queue(0, lambda: None)
        device.synchronize()

    def set_inputs(self, data: Data) -> None:
        """They stay in the judge's own memory until the next call is timed."""
        copy_tensors(self._secret_inputs, data)

    def time(
        self, slot: int, call: Callable[[], Message], read_result: Callable[[], object]
    ) -> tuple[Intervals, Message]:
        """`call` asks the contestant. `read_result` only queues kernels that have run before."""
        self._device.synchronize()
        self._gate.clear()
        if self._device.is_gpu:
            moments = self._queue(slot, read_result)
            with self._head_start() if self._launches_ahead else nullcontext():
                reply = self._releasing(call, torch.cuda.current_stream().query)
        else:
            with ThreadPoolExecutor(1) as stream:
                queued = stream.submit(self._queue, slot, read_result)
                reply = self._releasing(call, queued.done)
            moments = queued.result()
        return Intervals(*(_between(*pair) for pair in pairwise(moments))), reply

    def tiny_launch_seconds(self) -> float:
        """What two events read round a launch that does nothing, with its launch code hidden."""
        if not self._device.is_gpu:
            return 0
        torch.cuda._sleep(1_000_000)  # type: ignore[no-untyped-call]
        start = self._now()
        self._counter.add_(1)
        end = self._now()
        self._device.synchronize()
        return _between(start, end)

    def _queue(self, slot: int, read_result: Callable[[], object]) -> list[_Moment]:
        gate = self._gate
        wait = gate.queue_wait if self._device.is_gpu else gate.wait
        wait(Flag.READY)
        self._counter.add_(1)  # The switch back from the contestant's rehearsal is not timed.
        moments = [self._now()]
        # Not `copy_`: a copy engine would leave the GPU's cores to the contestant meanwhile.
        torch.bitwise_or(self._secret, 0, out=self._slots[slot])
        gate.queue_set(Flag.LAUNCH)
        self._flush.fill_(42)
        moments.append(self._now())
        gate.queue_set(Flag.GO)
        wait(Flag.DONE)
        self._counter.add_(1)  # It cannot run until the contestant's kernels have left the GPU.
        moments.append(self._now())
        read_result()
        moments.append(self._now())
        gate.queue_set(Flag.STOPPED)
        return moments

    @contextmanager
    def _head_start(self) -> Iterator[None]:
        """Launch code that runs ahead may wait for the GPU, so the call starts without its word."""
        answered = threading.Event()

        def watch() -> None:
            while not answered.wait(_HEAD_START_SECONDS):
                if self._gate.is_set(Flag.AHEAD):
                    answered.wait(_HEAD_START_SECONDS)
                    self._gate.set(Flag.READY)
                    return

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            answered.set()
            watcher.join()

    def _releasing(self, call: Callable[[], Message], is_finished: Callable[[], bool]) -> Message:
        """A contestant that dies, or clears the flags, must not leave our stream waiting."""
        try:
            return call()
        finally:
            while not is_finished():
                self._gate.set(Flag.READY)
                self._gate.set(Flag.DONE)

    def _now(self) -> _Moment:
        if not self._device.is_gpu:
            return time.perf_counter()
        event = torch.cuda.Event(enable_timing=True)  # type: ignore[no-untyped-call]
        event.record()
        return event


def _between(start: _Moment, end: _Moment) -> float:
    if isinstance(start, float) and isinstance(end, float):
        return end - start
    return float(torch.cuda.Event.elapsed_time(start, end)) / 1e3  # type: ignore[arg-type]
