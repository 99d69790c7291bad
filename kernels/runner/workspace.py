"""The throw-away folder of one run: read-only code, and scratch space."""

import json
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mirror import values
from mirror.kernels.builder.ninja import RECORD, REPLAY
from mirror.kernels.problems.problem import Problem
from mirror.kernels.runner.machine import Runner
from mirror.kernels.sandbox import Process, View
from mirror.kernels.sandbox.sweeper import sweep
from mirror.values.conventions import SOLUTION_MODULE
from mirror.values.machine import usable_cores

_KERNELS = Path(__file__).parents[1]
_MOST_THREADS = 8
# Several kernels and the judge share the cores, so a thread that spins slows them all many times.
_ON_CPU = {"TRITON_INTERPRET": "1", "OMP_WAIT_POLICY": "PASSIVE"}
_NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}


@dataclass(frozen=True)
class Workspace:
    runner: Runner
    problem: Problem
    code: Path
    scratch: Path

    def start_contestant(self, channel_fd: int) -> Process:
        arguments = ["-m", "mirror.kernels.contestant", str(channel_fd)]
        # torch then allocates memory that can be shared, so the judge can read a result in place.
        shareable = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
        return self.start_python(
            arguments, channel_fd, {} if self.runner.device.is_amd else shareable
        )

    def start_python(
        self, arguments: Sequence[str], fd: int, variables: Mapping[str, str]
    ) -> Process:
        """The runner's Python in a sandbox of its own, with `fd` as its only line out."""
        return self._start(arguments, variables, self.runner.device.nodes, [fd])

    def start_builder(self) -> Process:
        """It can open no GPU, so it may run while another kernel is timed."""
        device = self.runner.device
        self.new_records.mkdir()
        self.stand_in_for_ninja(RECORD, self.new_records)
        details = (self.problem.convention.entry_point, json.dumps(device.properties))
        arguments = ["-m", "mirror.kernels.builder", *details]
        return self._start(arguments, _NO_GPU, (), (), gives_way=device.is_gpu)

    @property
    def new_records(self) -> Path:
        return self.scratch / ".records"

    def stand_in_for_ninja(self, mode: str, records: Path) -> None:
        script = self.code / "mirror" / "kernels" / "builder" / "ninja.py"
        command = map(str, (self.runner.toolchain.python, "-I", "-S", script, mode, records))
        program = self.code / "bin" / "ninja"
        program.parent.mkdir()
        program.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        program.chmod(0o755)

    def _start(
        self,
        arguments: Sequence[str],
        variables: Mapping[str, str],
        devices: tuple[Path, ...],
        fds: Sequence[int],
        *,
        gives_way: bool = False,
    ) -> Process:
        runner = self.runner
        command = [str(runner.toolchain.python), "-s", "-B", "-P", *arguments]
        view = View(self.scratch, (*runner.readable, self.code), devices)
        environment = {**self._environment(), **variables}
        return Process(
            runner.sandbox, command, view, runner.limits, environment, fds, gives_way=gives_way
        )

    def _environment(self) -> dict[str, str]:
        """Built from nothing, so that no token or key of the user's gets in."""
        device, toolchain = self.runner.device, self.runner.toolchain
        threads = str(min(usable_cores(), _MOST_THREADS))
        environment = {
            "HOME": str(self.scratch),
            "TMPDIR": str(self.scratch),
            "USER": "nobody",
            "LANG": "C.UTF-8",
            "PATH": _joined((self.code / "bin", *toolchain.programs)),
            "PYTHONPATH": _joined((self.code, *toolchain.packages)),
            "PYTHONUNBUFFERED": "1",
            "LD_LIBRARY_PATH": _joined(toolchain.libraries),
            "CUDA_HOME": str(toolchain.cuda_home or ""),
            "ROCM_PATH": str(toolchain.rocm_home or ""),
            "CPLUS_INCLUDE_PATH": _joined(toolchain.includes),
            **{library.variable: str(home) for library, home in toolchain.headers.items()},
            "OMP_NUM_THREADS": threads,
            "OPENBLAS_NUM_THREADS": threads,
            "MAX_JOBS": threads,
            # A pool of compilers would need /dev/shm.
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            "MIRROR_SCRATCH": str(self.scratch),
            "MIRROR_BOARD": self.problem.board,
            "MIRROR_DEVICE": "cuda:0" if device.is_gpu else "cpu",
            **(device.environment if device.is_gpu else _ON_CPU),
        }
        return {name: value for name, value in environment.items() if value}


@contextmanager
def open_workspace(
    runner: Runner, problem: Problem, source: bytes, builds: Mapping[str, bytes] | None = None
) -> Iterator[Workspace]:
    """`builds` are what `build_ahead` gave for this source."""
    root = Path(tempfile.mkdtemp(prefix="mirror-run-")).resolve()
    try:
        workspace = Workspace(runner, problem, root / "code", root / "scratch")
        workspace.scratch.mkdir()
        _copy_contestant(workspace.code)
        for name, data in {**problem.stubs(), f"{SOLUTION_MODULE}.py": source}.items():
            (workspace.code / name).write_bytes(data)
        if builds:
            (records := workspace.code / "records").mkdir()
            for name, data in builds.items():
                (records / name).write_bytes(data)
            workspace.stand_in_for_ninja(REPLAY, records)
        yield workspace
    finally:
        sweep(root)


def _copy_contestant(code: Path) -> None:
    """A cut-down `mirror` package, so that the contestant's Python need not have it installed."""
    folders = {"values": Path(values.__file__).parent}
    for name in ("builder", "contestant", "problems"):
        folders[f"kernels/{name}"] = _KERNELS / name
    for name, folder in folders.items():
        shutil.copytree(
            folder, code / "mirror" / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    (code / "mirror" / "__init__.py").touch()


def _joined(paths: Sequence[Path]) -> str:
    return os.pathsep.join(map(str, paths))
