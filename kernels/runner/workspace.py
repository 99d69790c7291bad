"""The throw-away folder of one run: read-only code, and scratch space."""

import compileall
import json
import os
import re
import shlex
import shutil
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from enum import StrEnum
from functools import cache
from pathlib import Path

from mirror import values
from mirror.kernels.builder.ninja import FAILED, RECORD, REPLAY
from mirror.kernels.contestant import start
from mirror.kernels.contestant.channel import Channel
from mirror.kernels.problems.problem import Problem
from mirror.kernels.runner.machine import Runner
from mirror.kernels.runner.server import Server
from mirror.kernels.sandbox import Process, View
from mirror.kernels.sandbox.sweeper import sweep
from mirror.values.conventions import SOLUTION_MODULE
from mirror.values.machine import usable_cores

_KERNELS = Path(__file__).parents[1]
_MOST_THREADS = 8
# Several kernels and the judge share the cores, so a thread that spins slows them all many times.
_ON_CPU = {"TRITON_INTERPRET": "1", "OMP_WAIT_POLICY": "PASSIVE"}
_NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}
# torch then allocates memory that can be shared, so the judge can read a result in place.
_SHAREABLE_MEMORY = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
_LIBRARY_SIGNS = {
    start.TRITON: re.compile(rb"\btriton\b|\btorch\.compile\b"),
    start.DYNAMO: re.compile(rb"\btorch\.(compile|_dynamo|_inductor)\b"),
}
# Those libraries read some of these variables as they are imported.
_LIBRARY_SETTING = re.compile(rb"""["'](TRITON_|TORCH(INDUCTOR|DYNAMO|_COMPILE|_LOGS))""")


class Role(StrEnum):
    """A process that answers the judge, by its package."""

    CONTESTANT = "mirror.kernels.contestant"
    REFERENCE = "mirror.kernels.problems.foreign"


class Workspace:
    """It holds only our own code until `fill`, which may come long after its processes start."""

    problem: Problem

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self._root = Path(tempfile.mkdtemp(prefix="mirror-run-")).resolve()
        self.code, self.scratch = self._root / "code", self._root / "scratch"
        self._waiting: list[Server] = []
        self._board: dict[str, str] = {}
        self._libraries: Sequence[str] = ()
        #: Whether the builder's compiler refused one of the kernel's extensions.
        self.has_failed_build = False
        try:
            self.scratch.mkdir()
            _copy_contestant(self.code)
        except BaseException:
            self.close()
            raise

    def fill(self, problem: Problem, source: bytes, builds: Mapping[str, bytes]) -> None:
        self.problem, self._board = problem, {"MIRROR_BOARD": problem.board}
        self._libraries = _libraries_for(source)
        for name, data in {**problem.stubs(), f"{SOLUTION_MODULE}.py": source}.items():
            (self.code / name).write_bytes(data)
        if builds:
            (records := self.code / "records").mkdir()
            for name, data in builds.items():
                (records / name).write_bytes(data)
            self.stand_in_for_ninja(REPLAY, records)
            self.has_failed_build = any(name.endswith(FAILED) for name in builds)

    def close(self) -> None:
        while self._waiting:
            self._waiting.pop().close()
        sweep(self._root)

    @property
    def is_intact(self) -> bool:
        """Whether all that was started ahead is still there."""
        return self.code.exists() and all(server.is_waiting for server in self._waiting)

    def start_ahead(self, role: Role) -> None:
        # A reference finds its sizes with `meta` tensors, for which torch imports its compiler.
        libraries = [start.TRITON if role is Role.CONTESTANT else start.DYNAMO]
        self._waiting.append(self._start_server(role, libraries))

    def serve(self, role: Role) -> Server:
        """A process that has run no stranger's code yet. The caller closes it."""
        server = self._waiting.pop(0) if self._waiting else self._start_server(role, [])
        libraries = self._libraries if role is Role.CONTESTANT else self.problem.reference_imports
        libraries = libraries if self.runner.device.is_gpu else ()
        with suppress(ConnectionError):  # The next request finds out how it ended.
            server.send({"environment": self._board, "libraries": libraries})
        return server

    def _start_server(self, role: Role, libraries: Sequence[str]) -> Server:
        if role is Role.REFERENCE:
            # Threads that spin after a call would take a core from the kernel's launch code.
            variables = {"OMP_WAIT_POLICY": "PASSIVE"}
        else:
            variables = {} if self.runner.device.is_amd else _SHAREABLE_MEMORY
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            arguments = ["-m", start.__name__, role.value, str(theirs.fileno()), *libraries]
            nodes = self.runner.device.nodes
            process = self._start(arguments, variables, nodes, [theirs.fileno()])
        return Server(process, Channel(ours), self.runner.background)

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
            **self._board,
            "MIRROR_DEVICE": "cuda:0" if device.is_gpu else "cpu",
            **(device.environment if device.is_gpu else _ON_CPU),
        }
        return {name: value for name, value in environment.items() if value}


@contextmanager
def open_workspace(
    runner: Runner,
    problem: Problem,
    source: bytes,
    builds: Mapping[str, bytes] | None = None,
    *,
    role: Role | None = Role.CONTESTANT,
) -> Iterator[Workspace]:
    """`builds` are what `build_ahead` gave for this source. `role` is what it will `serve`."""
    spare = None
    # A spare has imported Triton, which on a CPU every contestant does.
    if runner.spares and role and not (runner.device.is_gpu and _LIBRARY_SETTING.search(source)):
        spare = runner.spares.take(role)
    with closing(spare or Workspace(runner)) as workspace:
        workspace.runner = runner
        workspace.fill(problem, source, builds or {})
        yield workspace


def _libraries_for(source: bytes) -> list[str]:
    """What a kernel would otherwise import while it holds the GPU."""
    if _LIBRARY_SETTING.search(source):
        return []
    return [name for name, sign in _LIBRARY_SIGNS.items() if sign.search(source)]


def _copy_contestant(code: Path) -> None:
    """A cut-down `mirror` package, so that the contestant's Python need not have it installed."""
    for name, folder in _package_folders().items():
        # Bytecode stays valid, since the copies keep their files' times.
        shutil.copytree(folder, code / "mirror" / name, ignore=_unfinished_bytecode)
    (code / "mirror" / "__init__.py").touch()


@cache
def _package_folders() -> Mapping[str, Path]:
    """With their bytecode, if it can be kept. A sandbox cannot write any, so each would compile."""
    folders = {"values": Path(values.__file__).parent}
    for name in ("builder", "contestant", "problems"):
        folders[f"kernels/{name}"] = _KERNELS / name
    for folder in folders.values():
        if os.access(folder, os.W_OK) and not (sys.dont_write_bytecode or sys.pycache_prefix):
            compileall.compile_dir(folder, quiet=2)
    return folders


def _unfinished_bytecode(_folder: str, names: list[str]) -> list[str]:
    """Another Python may be writing these, and would rename them while we copy."""
    return [name for name in names if ".pyc." in name]


def _joined(paths: Sequence[Path]) -> str:
    return os.pathsep.join(map(str, paths))
