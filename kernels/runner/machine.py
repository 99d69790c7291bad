"""This machine as a place to run kernels: a device, a sandbox, a Python and limits."""

import os
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mirror.kernels.runner.background import Background
from mirror.kernels.runner.build_cache import BuildCache, users_cache
from mirror.kernels.runner.device_lock import DeviceLock
from mirror.kernels.runner.devices import Device, find_device
from mirror.kernels.runner.toolchain import Toolchain, inspect_toolchain
from mirror.kernels.sandbox import Limits, Sandbox, Unconfined
from mirror.kernels.sandbox.system import SYSTEM_PATHS, gpu_paths
from mirror.values.errors import CannotRunError
from mirror.values.machine import usable_cores

if TYPE_CHECKING:
    from mirror.kernels.runner.kept_references import KeptReferences
    from mirror.kernels.runner.spares import Spares

_GIB = 1 << 30
_MOST_JOBS = 16
# Two Pythons with torch, and a compiler.
_MEMORY_FOR_JOB = 6 * _GIB


@dataclass(frozen=True)
class Runner:
    device: Device
    sandbox: Sandbox
    toolchain: Toolchain
    limits: Limits
    #: How many kernels may have contestants at once. Each holds one of `places` meanwhile.
    jobs: int
    places: threading.Semaphore
    background: Background
    #: Seconds for the tests, and again for the ranked cases. By default, the board's own.
    timeout: float | None = None
    lock: DeviceLock = field(default_factory=DeviceLock)
    build_cache: BuildCache | None = None
    #: Only a device worker has these two, since their processes last until it ends.
    spares: "Spares | None" = None
    kept_references: "KeptReferences | None" = None

    @property
    def readable(self) -> tuple[Path, ...]:
        drivers = gpu_paths() if self.device.is_gpu else ()
        return (*SYSTEM_PATHS, *drivers, *self.toolchain.readable)

    def showing(self, folder: Path) -> Path | None:
        """The readable path that `folder` lies in."""
        shown = (path for path in self.readable if folder.resolve().is_relative_to(path.resolve()))
        return next(shown, None)


def set_up_runner(
    sandbox: Sandbox,
    *,
    device: str | None = None,
    python: str | None = None,
    timeout: float | None = None,
    memory: int | None = None,
    jobs: int | None = None,
    private: Sequence[Path] = (),
) -> Runner:
    """`private` names folders that no kernel may see. It is an error if one could."""
    found, toolchain = find_device(device), inspect_toolchain(python or sys.executable)
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # nvcc needs several gigabytes for torch's headers.
    limits = Limits(memory or min(installed // 2, (24 if found.is_gpu else 4) * _GIB))
    room = min(usable_cores(), installed // _MEMORY_FOR_JOB) // (1 + len(found.others))
    jobs = jobs or max(1, min(room, _MOST_JOBS))
    # A build runs two compilers for about half of its time.
    background = Background(most_builders=jobs - jobs // 4)
    places = threading.Semaphore(jobs)
    runner = Runner(found, sandbox, toolchain, limits, jobs, places, background, timeout)
    for folder in private:
        if shown := runner.showing(folder):
            raise CannotRunError(
                f"{folder} lies inside {shown}, which kernels can read. Move it elsewhere."
            )
    cache = None if isinstance(sandbox, Unconfined) else users_cache()
    return (
        replace(runner, build_cache=cache) if cache and not runner.showing(cache.folder) else runner
    )
