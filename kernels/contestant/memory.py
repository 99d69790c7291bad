"""Memory that two processes share by file descriptors, on the host or on an NVIDIA GPU.

Unlike CUDA IPC handles, descriptors cross every namespace.
"""

import ctypes
import fcntl
import functools
import mmap
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import NamedTuple, Self
from weakref import WeakSet

import torch


class DriverError(RuntimeError):
    """The CUDA driver refused a call."""


class Memory(ABC):
    size: int

    @abstractmethod
    def window(self, offset: int, size: int) -> torch.Tensor:
        """Those bytes as a tensor with a storage of its own, as if allocated alone."""

    @abstractmethod
    def map_again(self) -> Self:
        """The same bytes at another address."""

    @property
    def is_in_use(self) -> bool:
        """Whether closing it would take the memory from under a tensor."""
        return False

    @abstractmethod
    def close(self) -> None:
        """No tensor from `window` may be used afterwards."""


class Page(NamedTuple):
    """One allocation of the driver's."""

    fd: int
    size: int


def shares_gpu_memory(device: torch.device) -> bool:
    """On ROCm, tensors pass through the host instead."""
    return device.type == "cuda" and torch.version.hip is None


def open_memory(device: torch.device, size: int, fd: int | None = None) -> "HostMemory | GpuMemory":
    """New memory, or the memory behind `fd`. It then owns the `fd`."""
    if not shares_gpu_memory(device):
        return HostMemory(size, fd)
    torch.cuda.synchronize(device)  # This makes torch's context current for the driver.
    properties = _AllocationProperties(_PINNED, _POSIX_FD, _ON_DEVICE, device.index)
    unit = c_size_t()
    call_driver("cuMemGetAllocationGranularity", byref(unit), byref(properties), 0)
    size = -(-size // unit.value) * unit.value
    if fd is None:
        handle = c_uint64()
        call_driver("cuMemCreate", byref(handle), c_size_t(size), byref(properties), _NO_FLAGS)
        fd = _export(handle)
    return GpuMemory(device, [Page(fd, size)])


class HostMemory(Memory):
    def __init__(self, size: int, fd: int | None) -> None:
        if fd is None:
            fd = os.memfd_create("mirror", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
            os.ftruncate(fd, size)
            # A contestant that shrank the file would kill the judge with SIGBUS.
            fcntl.fcntl(fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW)
        self.fd, self.size = fd, size
        self._mapping = mmap.mmap(fd, size)

    def window(self, offset: int, size: int) -> torch.Tensor:
        return torch.frombuffer(self._mapping, dtype=torch.uint8, offset=offset, count=size)

    def map_again(self) -> Self:
        return type(self)(self.size, os.dup(self.fd))

    def close(self) -> None:
        os.close(self.fd)


# From cuda.h. The driver is called directly, so that the contestant needs nothing but torch.
_PINNED, _POSIX_FD, _ON_DEVICE, _READ_WRITE, _OUT_OF_MEMORY = 1, 1, 1, 3, 2
_NO_FLAGS, _ZERO = c_uint64(0), c_size_t(0)


class _AllocationProperties(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("handle_types", c_int),
        ("location_type", c_int),
        ("location_id", c_int),
        ("unused", c_uint64 * 2),
    )


@functools.cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call_driver(function: str, *arguments: object) -> None:
    code = getattr(driver(), function)(*arguments)
    if code == _OUT_OF_MEMORY:
        raise torch.OutOfMemoryError(f"{function}: the GPU is out of memory")
    if code:
        raise DriverError(f"{function} failed with CUDA error {code}")


class _Window:
    """GPU memory in the form that torch reads. The tensor that is made from it keeps it alive."""

    def __init__(self, address: int, size: int) -> None:
        array = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
        self.__cuda_array_interface__ = array


class GpuMemory(Memory):
    """Pages, mapped one after another. With `owns_fds` it closes them, even if mapping fails."""

    def __init__(
        self, device: torch.device, pages: Sequence[Page], *, owns_fds: bool = True
    ) -> None:
        self._device, self._pages, self._address = device, pages, c_uint64()
        self._windows: WeakSet[_Window] = WeakSet()
        self.fd, self.size = pages[0].fd, sum(page.size for page in pages)
        size = c_size_t(self.size)
        with ExitStack() as undo:
            for page in pages if owns_fds else ():
                undo.callback(os.close, page.fd)
            call_driver("cuMemAddressReserve", byref(self._address), size, _ZERO, _ZERO, _NO_FLAGS)
            undo.callback(call_driver, "cuMemAddressFree", self._address, size)
            start = self._address.value
            for page in pages:
                _map(page, start)
                undo.callback(call_driver, "cuMemUnmap", c_uint64(start), c_size_t(page.size))
                start += page.size
            access = (c_int * 3)(_ON_DEVICE, device.index, _READ_WRITE)
            call_driver("cuMemSetAccess", self._address, size, access, c_size_t(1))
            self._undo = undo.pop_all()

    def window(self, offset: int, size: int) -> torch.Tensor:
        self._windows.add(window := _Window(self._address.value + offset, size))
        return torch.as_tensor(window, device=self._device)

    def map_again(self) -> Self:
        return type(self)(self._device, self._pages, owns_fds=False)

    @property
    def is_in_use(self) -> bool:
        return bool(self._windows)

    def close(self) -> None:
        torch.cuda.synchronize(self._device)
        self._undo.close()


def export_pages(address: int, size: int) -> tuple[list[Page], int]:
    """The pages that hold those bytes, and how far into the first they start.

    It works for what torch allocates with `expandable_segments`, and raises for `cudaMalloc`'s.
    """
    pages: list[Page] = []
    position, offset = address, 0
    while position < address + size:
        start, length, handle = c_uint64(), c_size_t(), c_uint64()
        call_driver("cuMemGetAddressRange_v2", byref(start), byref(length), c_uint64(position))
        call_driver("cuMemRetainAllocationHandle", byref(handle), c_void_p(position))
        offset = offset if pages else address - start.value
        pages.append(Page(_export(handle), length.value))
        position = start.value + length.value
    return pages, offset


def _export(handle: c_uint64) -> int:
    fd = c_int()
    try:
        call_driver("cuMemExportToShareableHandle", byref(fd), handle, _POSIX_FD, _NO_FLAGS)
    finally:
        call_driver("cuMemRelease", handle)  # The descriptor keeps the memory alive.
    return fd.value


def _map(page: Page, address: int) -> None:
    handle = c_uint64()
    call_driver("cuMemImportFromShareableHandle", byref(handle), c_uint64(page.fd), _POSIX_FD)
    try:
        call_driver("cuMemMap", c_uint64(address), c_size_t(page.size), _ZERO, handle, _NO_FLAGS)
    finally:
        call_driver("cuMemRelease", handle)  # The mapping keeps the memory alive.
