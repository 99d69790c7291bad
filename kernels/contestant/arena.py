"""Shared memory laid out as slots, each with the inputs and the result of one call.

The judge alone decides the layout.
"""

import math
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, NamedTuple, TypedDict

import torch

from mirror.kernels.contestant.memory import open_memory

# torch's own allocator aligns this far, and kernels rely on it.
_ALIGNMENT = 512


class Layout(TypedDict):
    inputs: Any
    result: Any
    #: The bytes that the inputs take, at the start of each slot.
    input_size: int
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

    described, input_size = describe(inputs), end
    return Layout(inputs=described, result=describe(result), input_size=input_size, slot_size=end)


class Arena:
    def __init__(self, device: torch.device, layout: Layout, count: int, fd: int | None = None):
        self.layout = layout
        self.memory = open_memory(device, layout["slot_size"] * count, fd)
        self.slots = [self.slot(index) for index in range(count)]

    def slot(self, index: int) -> Slot:
        """New containers and tensor objects each time, for the same memory."""
        start = index * self.layout["slot_size"]

        def window(offset: int, size: int) -> torch.Tensor:
            return self.memory.window(start + offset, size)

        return Slot(lay_out(self.layout["inputs"], window), lay_out(self.layout["result"], window))

    def map_again(self) -> "Arena":
        """The same slots at other addresses."""
        other = copy(self)
        other.memory, other.slots = self.memory.map_again(), []
        return other

    def close(self) -> None:
        self.slots = []
        self.memory.close()


def lay_out(description: Any, window: Callable[[int, int], torch.Tensor]) -> Any:
    """What a layout describes, with its tensors in the bytes that `window(offset, size)` gives."""
    match description:
        case ["tensor", dtype_name, shape, strides, offset]:
            dtype = getattr(torch, dtype_name)
            size = max(math.prod(shape), 1) * dtype.itemsize
            return window(offset, size).view(dtype).as_strided(shape, strides)
        case ["tuple", *items]:
            return tuple(lay_out(item, window) for item in items)
        case ["list", *items]:
            return [lay_out(item, window) for item in items]
        case ["dict", items]:
            return {key: lay_out(item, window) for key, item in items.items()}
        case _:
            return description[1]


def span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements lie from a tensor's first to its last."""
    return 1 + sum((side - 1) * stride for side, stride in zip(shape, strides, strict=True))


def _aligned(size: int) -> int:
    return -(-max(size, 1) // _ALIGNMENT) * _ALIGNMENT
