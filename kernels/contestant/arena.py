"""Shared memory laid out as slots, each with the inputs and the result of one call.

The judge alone decides the layout, so nothing that a contestant sends is used to read memory.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypedDict

import torch

from mirror.kernels.contestant.memory import open_memory

# torch's own allocator aligns this far, and kernels rely on it.
_ALIGNMENT = 512


class Layout(TypedDict):
    inputs: Any
    result: Any
    slot_size: int


class Slot(NamedTuple):
    inputs: Any
    result: Any


def map_tensors(function: Callable[[torch.Tensor], Any], data: Any) -> Any:
    """`data` with `function` applied to each tensor in its tuples, lists and dicts."""
    if isinstance(data, torch.Tensor):
        return function(data)
    if issubclass(type(data), tuple):
        # Named tuples become plain ones, and none of a subclass's own code is run.
        return tuple(map_tensors(function, item) for item in tuple.__iter__(data))
    if type(data) is list:
        return [map_tensors(function, item) for item in data]
    if type(data) is dict:
        return {key: map_tensors(function, item) for key, item in data.items()}
    return data


def tensors_in(data: Any) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []
    map_tensors(found.append, data)
    return found


def copy_tensors(targets: Any, sources: Any) -> None:
    for target, source in zip(tensors_in(targets), tensors_in(sources), strict=True):
        target.copy_(source)


def plan_layout(inputs: Any, result: Any) -> Layout:
    """Places for tensors like these, with their strides kept."""
    end = 0

    def describe(data: Any) -> Any:
        nonlocal end
        if isinstance(data, torch.Tensor):
            offset, end = end, end + _aligned(data.nbytes)
            strides = torch.empty_like(data, device="meta").stride()
            return ["tensor", str(data.dtype).removeprefix("torch."), data.shape, strides, offset]
        if type(data) in (tuple, list):
            return [type(data).__name__, *map(describe, data)]
        if type(data) is dict:
            return ["dict", {key: describe(item) for key, item in data.items()}]
        if data is None or isinstance(data, int | float | str):
            return ["value", data]
        raise TypeError(f"passes a {type(data).__name__}, which cannot be sent into the sandbox")

    return Layout(inputs=describe(inputs), result=describe(result), slot_size=end)


class Arena:
    def __init__(self, device: torch.device, layout: Layout, count: int, fd: int | None = None):
        self._slot_size = layout["slot_size"]
        self.memory = open_memory(device, layout["slot_size"] * count, fd)
        self.slots = [
            Slot(self._view(layout["inputs"], start), self._view(layout["result"], start))
            for start in range(0, layout["slot_size"] * count, layout["slot_size"])
        ]

    def raw_results(self) -> torch.Tensor:
        """One row for each slot: the bytes from the start of its result to its end."""
        slots = self.memory.window(0, self._slot_size * len(self.slots)).view(len(self.slots), -1)
        tensors = tensors_in(self.slots[0].result)
        start, last = (tensor.data_ptr() - slots.data_ptr() for tensor in (tensors[0], tensors[-1]))
        return slots[:, start : last + tensors[-1].nbytes]

    def close(self) -> None:
        self.slots = []
        self.memory.close()

    def _view(self, description: Any, start: int) -> Any:
        match description:
            case ["tensor", dtype_name, shape, strides, offset]:
                dtype = getattr(torch, dtype_name)
                size = max(math.prod(shape), 1) * dtype.itemsize
                flat = self.memory.window(start + offset, size).view(dtype)
                return flat.as_strided(shape, strides)
            case ["tuple", *items]:
                return tuple(self._view(item, start) for item in items)
            case ["list", *items]:
                return [self._view(item, start) for item in items]
            case ["dict", items]:
                return {key: self._view(item, start) for key, item in items.items()}
            case _:
                return description[1]


def _aligned(size: int) -> int:
    return -(-max(size, 1) // _ALIGNMENT) * _ALIGNMENT
