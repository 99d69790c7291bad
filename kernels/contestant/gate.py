"""Flags in shared host memory, by which the judge's GPU stream and the contestant's take turns."""

import ctypes
import time
from ctypes import byref, c_size_t, c_uint64, c_void_p
from enum import IntEnum

import torch

from mirror.kernels.contestant.memory import HostMemory, call_driver

_PAGE_BYTES, _FLAG_BYTES = 4096, 128
# From cuda.h.
_MAP_TO_DEVICE, _WAIT_UNTIL_EQUAL = 2, 1


class Flag(IntEnum):
    """In the order in which they are set during one call."""

    #: The contestant is waiting for its inputs.
    READY = 0
    #: The inputs are in their slot, so the launch code may start.
    LAUNCH = 1
    #: The judge's clock has started, and the GPU is the contestant's.
    GO = 2
    #: The kernel has finished.
    DONE = 3
    #: The judge's clock has stopped, and the judge has looked at the result.
    STOPPED = 4
    #: Before all of those, and only for some profiles: the launch code has started early.
    AHEAD = 5


class Gate:
    """Made by the judge, or opened by the contestant from the judge's `fd`."""

    def __init__(self, device: torch.device, fd: int | None = None) -> None:
        self._memory = HostMemory(_PAGE_BYTES, fd)
        self.fd = self._memory.fd
        self._host = self._memory.window(0, _PAGE_BYTES).data_ptr()
        self._flags = [ctypes.c_uint32.from_address(self._host + _FLAG_BYTES * n) for n in Flag]
        self._on_gpu = device.type == "cuda"
        if self._on_gpu:
            torch.cuda.synchronize(device)  # This makes torch's context current for the driver.
            host, address = c_void_p(self._host), c_uint64()
            call_driver("cuMemHostRegister_v2", host, c_size_t(_PAGE_BYTES), _MAP_TO_DEVICE)
            call_driver("cuMemHostGetDevicePointer_v2", byref(address), host, 0)
            self._addresses = [c_uint64(address.value + _FLAG_BYTES * n) for n in Flag]
            self._stream = c_void_p(torch.cuda.current_stream(device).cuda_stream)

    def set(self, flag: Flag) -> None:
        self._flags[flag].value = 1

    def is_set(self, flag: Flag) -> bool:
        return bool(self._flags[flag].value)

    def clear(self) -> None:
        for word in self._flags:
            word.value = 0

    def wait(self, flag: Flag) -> None:
        """On the host. With a GPU it never sleeps, since waking takes longer than some kernels."""
        word = self._flags[flag]
        while not word.value:
            if not self._on_gpu:
                time.sleep(1e-5)

    def queue_set(self, flag: Flag) -> None:
        """Set the flag once the work that is queued so far has finished."""
        if self._on_gpu:
            call_driver("cuStreamWriteValue32_v2", self._stream, self._addresses[flag], 1, 0)
        else:
            self.set(flag)

    def queue_wait(self, flag: Flag) -> None:
        """Hold back the GPU work that is queued from now on, until the flag is set."""
        if self._on_gpu:
            address = self._addresses[flag]
            call_driver("cuStreamWaitValue32_v2", self._stream, address, 1, _WAIT_UNTIL_EQUAL)

    def close(self) -> None:
        if self._on_gpu:
            torch.cuda.synchronize()
            call_driver("cuMemHostUnregister", c_void_p(self._host))
        self._memory.close()
