"""One call under torch's profiler, and the reply that tells of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.autograd.profiler import profile

from mirror.kernels.contestant.arena import Slot
from mirror.kernels.contestant.calls import Caller
from mirror.kernels.contestant.channel import Message
from mirror.kernels.contestant.inductor import SUPPLIED_GRID
from mirror.kernels.contestant.pretend_gpu import USES_TF32
from mirror.kernels.contestant.work.device_kernels import between_marks, device_kernels
from mirror.kernels.contestant.work.host_calls import count_host_calls, marking_extensions
from mirror.kernels.contestant.work.missing_packages import MissingPackages
from mirror.kernels.contestant.work.triton_launches import TritonLaunches

# Above the level of its errors. They would be taken for something that the kernel printed.
_SILENT = "6"


class WorkCounter:
    def __init__(self, device: torch.device) -> None:
        self._on_gpu = device.type == "cuda"
        self._triton, self._missing = TritonLaunches(), MissingPackages()
        self._events: list[Any] = []
        # A solution may give up on a kernel after its first failure. On a GPU, watching from the
        # start would add to each launch, and could change what `torch.compile` makes of it.
        if not self._on_gpu:
            self._triton.watch()

    def count(self, caller: Caller, slot: Slot) -> Message:
        if self._on_gpu:
            self._triton.watch()
            caller.call(slot, None)  # Whatever it tunes or captures again is then not counted.
        reply = caller.call(slot, None, self._profiled())
        extension_calls, operator_calls = count_host_calls(self._events)
        triton = self._triton
        return reply | {
            "own_calls": triton.own.total() + extension_calls,
            "library_calls": triton.of_libraries.total() + operator_calls,
            "kernels": device_kernels(self._events, triton) if self._on_gpu else None,
            "failed_launch": triton.caught_failure(),
            "missing_package": self._missing.first(),
            "uses_tf32": USES_TF32.is_set(),
            "has_our_grid": SUPPLIED_GRID.is_set(),
        }

    @contextmanager
    def _profiled(self) -> Iterator[None]:
        os.environ["KINETO_LOG_LEVEL"] = _SILENT
        self._triton.reset()
        # `torch.profiler.profile` wraps this one, and takes seconds to import the compiler.
        profiler = profile(use_kineto=True, use_device="cuda" if self._on_gpu else None)
        with profiler, between_marks() if self._on_gpu else marking_extensions():
            yield
        self._events = profiler.kineto_results.events() if profiler.kineto_results else []
