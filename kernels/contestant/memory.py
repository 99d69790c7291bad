"""Memory that two processes share by a file descriptor, on the host or on an NVIDIA GPU."""

import ctypes
import fcntl
import functools
import mmap
import os
from abc import ABC, abstractmethod
from ctypes import byref, c_int, c_size_t, c_uint64
from types import SimpleNamespace

import torch


class SharedMemory(ABC):
    """Made by the judge, or mapped by the contestant from the judge's `fd`. It owns the `fd`."""

    fd: int

    @abstractmethod
    def window(self, offset: int, size: int) -> torch.Tensor:
        """Those bytes as a tensor with a storage of its own, as if allocated alone."""

    def close(self) -> None:
        """No tensor from `window` may be used afterwards."""
        os.close(self.fd)


def shares_gpu_memory(device: torch.device) -> bool:
    """On ROCm, tensors pass through the host instead."""
    return device.type == "cuda" and torch.version.hip is None


def open_memory(device: torch.device, size: int, fd: int | None = None) -> SharedMemory:
    return _CudaMemory(device, size, fd) if shares_gpu_memory(device) else _HostMemory(size, fd)


class _HostMemory(SharedMemory):
    def __init__(self, size: int, fd: int | None) -> None:
        if fd is None:
            fd = os.memfd_create("mirror", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
            os.ftruncate(fd, size)
            # A contestant that shrank the file would kill the judge with SIGBUS.
            fcntl.fcntl(fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW)
        self.fd = fd
        self._mapping = mmap.mmap(fd, size)

    def window(self, offset: int, size: int) -> torch.Tensor:
        return torch.frombuffer(self._mapping, dtype=torch.uint8, offset=offset, count=size)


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
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call_driver(function: str, *arguments: object) -> None:
    code = getattr(_driver(), function)(*arguments)
    if code == _OUT_OF_MEMORY:
        raise torch.OutOfMemoryError(f"{function}: the GPU is out of memory")
    if code:
        raise RuntimeError(f"{function} failed with CUDA error {code}")


class _CudaMemory(SharedMemory):
    """Unlike CUDA IPC handles, these descriptors cross every namespace."""

    def __init__(self, device: torch.device, size: int, fd: int | None) -> None:
        self._device = device
        torch.cuda.synchronize(device)  # This makes torch's context current for the driver.
        properties = _AllocationProperties(_PINNED, _POSIX_FD, _ON_DEVICE, device.index)
        page = c_size_t()
        call_driver("cuMemGetAllocationGranularity", byref(page), byref(properties), 0)
        self._size = c_size_t(-(-size // page.value) * page.value)

        handle = c_uint64()
        if fd is None:
            exported = c_int()
            call_driver("cuMemCreate", byref(handle), self._size, byref(properties), _NO_FLAGS)
            call_driver(
                "cuMemExportToShareableHandle", byref(exported), handle, _POSIX_FD, _NO_FLAGS
            )
            fd = exported.value
        else:
            call_driver("cuMemImportFromShareableHandle", byref(handle), c_uint64(fd), _POSIX_FD)
        self.fd = fd

        self._address = c_uint64()
        call_driver("cuMemAddressReserve", byref(self._address), self._size, page, _ZERO, _NO_FLAGS)
        call_driver("cuMemMap", self._address, self._size, _ZERO, handle, _NO_FLAGS)
        call_driver("cuMemRelease", handle)  # The mapping keeps the memory alive.
        access = (c_int * 3)(_ON_DEVICE, device.index, _READ_WRITE)
        call_driver("cuMemSetAccess", self._address, self._size, access, c_size_t(1))

    def window(self, offset: int, size: int) -> torch.Tensor:
        pointer = (self._address.value + offset, False)
        array = {"shape": (size,), "typestr": "|u1", "data": pointer, "version": 2}
        return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=array), device=self._device)

    def close(self) -> None:
        torch.cuda.synchronize(self._device)
        call_driver("cuMemUnmap", self._address, self._size)
        call_driver("cuMemAddressFree", self._address, self._size)
        super().close()
