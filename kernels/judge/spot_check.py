"""Reads secret elements of a result the moment the clock stops, to show that it was finished.

A kernel that allocates its result is read where that lies, so that no copy is charged to it.
"""

import os
import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import torch

from mirror.kernels.contestant.arena import Arena, span, tensors_in
from mirror.kernels.contestant.memory import GpuMemory, Memory, Page
from mirror.kernels.contestant.outputs import as_bytes
from mirror.kernels.judge.remote import RemoteContestant
from mirror.kernels.judge.rounds import CHECKABLE_DTYPES
from mirror.kernels.problems.problem import Data

# A result that lacks a thousandth of its elements passes one call in 60.
_ELEMENTS = 4096
_SAME_SIZE = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_MOST_BYTES = 1 << 40


class Unreadable(Exception):
    """The result does not lie where the judge can read it."""


class SpotCheck:
    def __init__(self, tensors: Sequence[torch.Tensor], mappings: ExitStack | None = None) -> None:
        self._tensors, self._mappings = tensors, mappings or ExitStack()
        self.choose_elements()
        self._seen = [
            _take(tensor, chosen) for tensor, chosen in zip(tensors, self._chosen, strict=True)
        ]

    def choose_elements(self) -> None:
        self._chosen = [_secret_indices(tensor) for tensor in self._tensors]

    def read(self) -> None:
        for tensor, chosen, seen in zip(self._tensors, self._chosen, self._seen, strict=True):
            _take(tensor, chosen, out=seen)

    def saw(self, result: Data) -> bool:
        """Whether the elements that were read are those of `result`, bit for bit."""
        parts = zip(self._tensors, self._chosen, self._seen, tensors_in(result), strict=True)
        return all(
            torch.equal(
                as_bytes(seen.view(tensor.dtype).to(final.dtype)), as_bytes(_take(final, chosen))
            )
            for tensor, chosen, seen, final in parts
        )

    def close(self) -> None:
        self._mappings.close()


def spot_check_in_place(contestant: RemoteContestant, arena: Arena, places: Any) -> SpotCheck:
    """`places` is the contestant's word on where its last output lay, so none of it is trusted."""
    results = tensors_in(arena.slots[0].result)
    if not isinstance(places, list) or len(places) != len(results):
        raise Unreadable
    with ExitStack() as mappings:
        tensors = []
        for position, (place, result) in enumerate(zip(places, results, strict=True)):
            match place:
                case {"offset": offset}:
                    memory: Memory = arena.memory
                case {"address": _}:
                    memory, offset = _map_output(contestant, position)
                    mappings.callback(memory.close)
                case _:
                    raise Unreadable
            tensors.append(_view(memory, offset, result.shape, place))
        return SpotCheck(tensors, mappings.pop_all())


def _map_output(contestant: RemoteContestant, position: int) -> tuple[Memory, Any]:
    reply = contestant.ask("share-output", takes_fds=True, position=position)
    fds, sizes = reply["fds"], reply.get("sizes")
    if not (fds and contestant.device.is_gpu and _are_counts(sizes, len(fds))):
        for fd in fds:
            os.close(fd)
        raise Unreadable
    try:
        pages = [Page(*page) for page in zip(fds, reply["sizes"], strict=True)]
        return GpuMemory(contestant.device.torch, pages), reply.get("offset")
    except RuntimeError as error:
        raise Unreadable from error


def _view(memory: Memory, offset: Any, shape: torch.Size, place: dict[str, Any]) -> torch.Tensor:
    dtype, strides = CHECKABLE_DTYPES.get(str(place.get("dtype"))), place.get("strides", ())
    if dtype is None or not (_are_counts([offset], 1) and _are_counts(strides, len(shape))):
        raise Unreadable
    size = span(shape, strides) * dtype.itemsize
    if offset % dtype.itemsize or not 0 < size <= memory.size - offset:
        raise Unreadable
    return memory.window(offset, size).view(dtype).as_strided(shape, strides)


def _are_counts(values: Any, length: int) -> bool:
    return (
        isinstance(values, list)
        and len(values) == length
        and all(type(value) is int and 0 <= value < _MOST_BYTES for value in values)
    )


def _secret_indices(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.numel() <= _ELEMENTS:
        return torch.arange(tensor.numel(), device=tensor.device)
    random = torch.Generator(tensor.device).manual_seed(secrets.randbits(63))
    return torch.randint(tensor.numel(), (_ELEMENTS,), generator=random, device=tensor.device)


def _take(
    tensor: torch.Tensor, indices: torch.Tensor, out: torch.Tensor | None = None
) -> torch.Tensor:
    """As integers, since torch cannot gather every dtype."""
    return torch.take(tensor.view(_SAME_SIZE[tensor.element_size()]), indices, out=out)
