"""This machine as a place to run kernels: a device, a sandbox, a Python and limits."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mirror.kernels.runner.device_lock import DeviceLock
from mirror.kernels.runner.devices import Device, find_device
from mirror.kernels.runner.toolchain import Toolchain, inspect_toolchain
from mirror.kernels.sandbox import Limits, Sandbox
from mirror.kernels.sandbox.system import SYSTEM_PATHS, gpu_paths
from mirror.values.errors import CannotRunError

_GIB = 1 << 30


@dataclass(frozen=True)
class Runner:
    device: Device
    sandbox: Sandbox
    toolchain: Toolchain
    limits: Limits
    #: Seconds for the tests, and again for the ranked cases. By default, the board's own.
    timeout: float | None = None
    lock: DeviceLock = field(default_factory=DeviceLock)

    @property
    def readable(self) -> tuple[Path, ...]:
        drivers = gpu_paths() if self.device.is_gpu else ()
        return (*SYSTEM_PATHS, *drivers, *self.toolchain.readable)


def set_up_runner(
    sandbox: Sandbox,
    *,
    device: str | None = None,
    python: str | None = None,
    timeout: float | None = None,
    memory: int | None = None,
    private: Sequence[Path] = (),
) -> Runner:
    """`private` names folders that no kernel may see. It is an error if one could."""
    found = find_device(device)
    if memory is None:
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        # nvcc needs several gigabytes for torch's headers.
        memory = min(installed // 2, (24 if found.is_gpu else 4) * _GIB)
    runner = Runner(
        found, sandbox, inspect_toolchain(python or sys.executable), Limits(memory), timeout
    )
    for folder in private:
        for shown in runner.readable:
            if folder.resolve().is_relative_to(shown.resolve()):
                raise CannotRunError(
                    f"{folder} lies inside {shown}, which kernels can read. Move it elsewhere."
                )
    return runner
