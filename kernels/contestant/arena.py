"""Shared memory laid out as slots, each with the inputs and the result of one call.

The judge alone decides the layout.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple, TypedDict

import torch

from mirror.kernels.contestant.memory import HostMemory, Memory, open_memory

# torch's own allocator aligns this far, and kernels rely on it.
_ALIGNMENT = 512
#: Those whose elements are nothing but bytes, which rules out the quantized ones.
_DTYPES = {
    str(dtype).removeprefix("torch."): dtype
    for dtype in vars(torch).values()
    if isinstance(dtype, torch.dtype) and not str(dtype).startswith("torch.q")
}

#: Gives the bytes at an offset, and of a size.
Window = Callable[[int, int], torch.Tensor]


class Layout(TypedDict):
    inputs: Any
    result: Any
    #: The bytes that the inputs take, at the start of each slot.
    input_size: int
    slot_size: int
    #: The bytes of each slot's tensors that stay on the host, while the rest are on a GPU.
    host_size: int


class Slot(NamedTuple):
    inputs: Any
    result: Any
    #: For each tensor of the inputs, whether it stays on the host.
    on_host: tuple[bool, ...]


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


def movable(tensor: torch.Tensor) -> torch.Tensor:
    """torch has few operations for fp4 and fp8, so they are moved as the bytes that they are."""
    is_narrow = tensor.element_size() == 1 and tensor.is_floating_point()
    return tensor.view(torch.uint8) if is_narrow else tensor


def copy_tensors(targets: Any, sources: Any) -> None:
    for target, source in zip(tensors_in(targets), tensors_in(sources), strict=True):
        if target.dtype == source.dtype:
            movable(target).copy_(movable(source))
        else:
            target.copy_(source)


def own_copy(data: Any, on_host: Sequence[bool], device: torch.device) -> Any:
    """`data` in ordinary allocations, with its strides."""
    places = iter(on_host)

    def copied(tensor: torch.Tensor) -> torch.Tensor:
        moved = movable(tensor).to("cpu" if next(places) else device, copy=True)
        return moved if moved.dtype == tensor.dtype else moved.view(tensor.dtype)

    return map_tensors(copied, data)


def plan_layout(inputs: Any, result: Any, device: torch.device) -> Layout:
    """Places for tensors like these. Strides are kept, as `clone` keeps them."""
    ends = {"tensor": 0, "host": 0}

    def describe(data: Any) -> Any:
        if isinstance(data, torch.Tensor) and data.layout is torch.strided:
            kind = "host" if data.is_cpu and device.type != "cpu" else "tensor"
            offset = ends[kind]
            ends[kind] += _aligned(data.nbytes)
            strides = torch.empty_like(data, device="meta").stride()
            return [kind, str(data.dtype).removeprefix("torch."), data.shape, strides, offset]
        if type(data) in (tuple, list):
            return [type(data).__name__, *map(describe, data)]
        if type(data) is dict and all(type(key) is str for key in data):
            return ["dict", {key: describe(item) for key, item in data.items()}]
        if data is None or isinstance(data, int | float | str):
            return ["value", data]
        raise TypeError(f"passes a {type(data).__name__}, which cannot be sent into the sandbox")

    described, input_size = describe(inputs), ends["tensor"]
    return Layout(
        inputs=described,
        result=describe(result),
        input_size=input_size,
        slot_size=ends["tensor"],
        host_size=ends["host"],
    )


class Arena:
    """New memory, or that behind the `fds` of another process's arena, which it then owns."""

    def __init__(self, device: torch.device, layout: Layout, count: int, fds: Sequence[int] = ()):
        self.layout = layout
        given = iter(fds)
        self.memory = open_memory(device, layout["slot_size"] * count, next(given, None))
        host_size = layout["host_size"] * count
        self._host = HostMemory(host_size, next(given, None)) if host_size else None
        self.slots = [self.slot(index) for index in range(count)]

    @property
    def fds(self) -> list[int]:
        return [memory.fd for memory in (self.memory, self._host) if memory]

    def slot(self, index: int) -> Slot:
        """New containers and tensor objects each time, for the same memory."""
        inputs, result = self.layout["inputs"], self.layout["result"]
        return Slot(self.view(inputs, index), self.view(result, index), stays_on_host(inputs))

    def view(self, description: Any, index: int = 0) -> Any:
        """What `description` finds in a slot. It raises for anything that lies outside."""

        def window(memory: Memory | None, slot_size: int, offset: int, size: int) -> torch.Tensor:
            if memory is None or offset % _ALIGNMENT or not 0 <= offset <= slot_size - size:
                raise ValueError("a tensor lies outside its slot")
            return memory.window(index * slot_size + offset, size)

        on_device = partial(window, self.memory, self.layout["slot_size"])
        on_host = partial(window, self._host, self.layout["host_size"])
        return lay_out(description, on_device, on_host)

    def map_again(self) -> "Arena":
        """The same slots at other addresses."""
        other = copy(self)
        other.memory, other.slots = self.memory.map_again(), []
        other._host = self._host and self._host.map_again()
        return other

    def close(self) -> None:
        self.slots = []
        if self._host:
            self._host.close()
        self.memory.close()


def lay_out(description: Any, window: Window, host_window: Window) -> Any:
    """What a layout describes, with its tensors in the bytes that the windows give."""
    match description:
        case ["tensor" | "host" as kind, dtype_name, shape, strides, offset]:
            dtype = _DTYPES[dtype_name]
            size = max(math.prod(shape), 1) * dtype.itemsize
            raw = (host_window if kind == "host" else window)(offset, size)
            return raw.view(dtype).as_strided(shape, strides)
        case ["tuple", *items]:
            return tuple(lay_out(item, window, host_window) for item in items)
        case ["list", *items]:
            return [lay_out(item, window, host_window) for item in items]
        case ["dict", dict(items)]:
            return {key: lay_out(item, window, host_window) for key, item in items.items()}
        case ["value", None | int() | float() | str() as value]:
            return value
    raise ValueError("not a description of tensors and plain values")


def stays_on_host(description: Any) -> tuple[bool, ...]:
    """In the order of `tensors_in`."""
    return tuple(kind == "host" for kind in kinds_in(description) if kind != "value")


def kinds_in(description: Any) -> Iterator[str]:
    """`tensor`, `host` or `value`, for each thing that its containers hold."""
    kind, *items = description
    if kind not in ("tuple", "list", "dict"):
        yield kind
        return
    for item in items[0].values() if kind == "dict" else items:
        yield from kinds_in(item)


def is_dense(tensor: torch.Tensor) -> bool:
    """Whether its elements leave no gaps and share no place, so that a layout keeps its strides."""
    kept = torch.empty_like(tensor, device="meta").stride()
    axes = zip(tensor.shape, tensor.stride(), kept, strict=True)
    return not tensor.numel() or all(side == 1 or own == new for side, own, new in axes)


def span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements lie from a tensor's first to its last."""
    return 1 + sum((side - 1) * stride for side, stride in zip(shape, strides, strict=True))


def _aligned(size: int) -> int:
    return -(-max(size, 1) // _ALIGNMENT) * _ALIGNMENT
