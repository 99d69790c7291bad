"""The contestant's half of a call under the judge's clock.

Nothing here is trusted. It lets an honest kernel be read at its best, and a kernel that replaces
it can only show the judge a right answer sooner by computing that answer sooner.
"""

import time
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from mirror.kernels.contestant.arena import Arena, Slot, span, tensors_in
from mirror.kernels.contestant.calls import LONGEST_REHEARSED, REHEARSALS, Caller
from mirror.kernels.contestant.channel import MOST_DESCRIPTORS, Message
from mirror.kernels.contestant.errors import kernel_runs
from mirror.kernels.contestant.gate import Flag, Gate
from mirror.kernels.contestant.memory import export_pages, shares_gpu_memory
from mirror.kernels.contestant.outputs import capture, output_tensors
from mirror.values.timing import TimingProfile


class GatedCaller:
    """For one arena of two slots, which the judge fills by turns."""

    def __init__(self, caller: Caller, arena: Arena, gate: Gate, device: torch.device) -> None:
        self._caller, self._arena, self._gate, self._device = caller, arena, gate, device
        #: The further mappings of the arena that it has made. Its owner closes them.
        self.mappings: list[Arena] = []
        # For each slot: the mapping in use, and the tensors in it that the kernel was given.
        self._current = [arena for _ in arena.slots]
        self._lent: list[list[StorageWeakRef]] = [[] for _ in arena.slots]
        self._counter = torch.zeros(1, device=device).add_(1)
        #: The last call's slot, and its inputs, so that this call's objects get other ids.
        self._previous: tuple[int, Any] = (0, None)
        self._output: list[torch.Tensor] = []
        self._is_worth_rehearsing = False

    def call_idle(self) -> Message:
        """The least that any kernel can do: one tiny launch, queued beforehand."""
        self._gate.queue_wait(Flag.GO)
        self._counter.add_(1)
        self._gate.queue_set(Flag.DONE)
        self._gate.set(Flag.READY)
        self._caller.synchronize()
        self._gate.wait(Flag.STOPPED)
        return {}

    def call(self, index: int, profile: str, *, copy: bool) -> Message:
        """The output is read in place, or with `copy` goes to its slot on the kernel's time."""
        gate, kernel = self._gate, self._caller.kernel
        self._output = []  # The allocator can then put each output where the last one lay.
        self._rehearse(self._previous[0])
        if self._previous[0] == index:  # The judge has started again, and we hold the slot too.
            self._previous = index, None
        self._move_if_held(index)
        slot = self._lend(index)
        self._previous = index, slot.inputs
        inputs = self._caller.arguments(slot.inputs)

        gate.queue_wait(Flag.GO)
        stream = torch.cuda.current_stream() if self._device.type == "cuda" else None
        # Such a board leaves launch code out of its times, so here it runs before the inputs come.
        is_ahead = stream is not None and TimingProfile(profile).method.hides_launch_code
        with kernel_runs():
            if is_ahead:
                gate.set(Flag.AHEAD)
            else:
                gate.set(Flag.READY)
                gate.wait(Flag.LAUNCH)
            started = time.perf_counter()
            output = kernel(inputs)
            waits_on_host = profile == TimingProfile.HOST_CLOCK
            if waits_on_host:
                self._caller.synchronize()
            if copy:
                capture(output, slot.result, self._device)
            (gate.set if waits_on_host and not copy else gate.queue_set)(Flag.DONE)
        if is_ahead:
            gate.set(Flag.READY)

        if stream:
            torch.cuda.set_stream(stream)
        self._caller.synchronize()
        gate.wait(Flag.STOPPED)
        self._is_worth_rehearsing = time.perf_counter() - started < LONGEST_REHEARSED
        self._output = output_tensors(output, slot.result, self._device)
        if not copy:
            capture(output, slot.result, self._device)
            self._caller.synchronize()
        return {"places": [self._place(tensor, index) for tensor in self._output]}

    def share_output(self, position: int) -> Message:
        """The pages that hold one tensor of the last output, if they can be shared."""
        tensor = self._output[position]
        size = span(tensor.shape, tensor.stride()) * tensor.element_size()
        try:
            on_gpu = shares_gpu_memory(self._device)
            pages, offset = export_pages(tensor.data_ptr(), size) if on_gpu else ([], 0)
        except RuntimeError:
            return {}
        if len(pages) > MOST_DESCRIPTORS:
            return {}
        fds, sizes = [page.fd for page in pages], [page.size for page in pages]
        return {"fds": fds, "sizes": sizes, "offset": offset}

    def _rehearse(self, index: int) -> None:
        for _ in range(REHEARSALS if self._is_worth_rehearsing else 0):
            inputs = self._caller.arguments(self._lend(index).inputs)
            with kernel_runs():
                self._caller.kernel(inputs)
            self._caller.synchronize()

    def _move_if_held(self, index: int) -> None:
        """On the board, no input gets the address of a tensor that the kernel still holds.

        Kernels rely on that when they cache packed weights by address.
        """
        if not all(storage.expired() for storage in self._lent[index]):  # type: ignore[no-untyped-call]
            self._current[index] = self._arena.map_again()
            self.mappings.append(self._current[index])
        self._lent[index] = []

    def _lend(self, index: int) -> Slot:
        slot = self._current[index].slot(index)
        storages = (tensor.untyped_storage() for tensor in tensors_in(slot.inputs))
        self._lent[index] += map(StorageWeakRef, storages)
        return slot

    def _place(self, tensor: torch.Tensor, index: int) -> Message:
        memory = self._current[index].memory
        offset = tensor.data_ptr() - memory.window(0, 1).data_ptr()
        where = {"offset": offset} if 0 <= offset < memory.size else {"address": tensor.data_ptr()}
        return {"dtype": str(tensor.dtype), "strides": tensor.stride(), **where}
