"""Compile a kernel's extensions before it gets the GPU. docs/builds.md has the reasoning."""

import hashlib
import json
import re
import stat
from collections.abc import Mapping
from pathlib import Path

from mirror.kernels.builder.ninja import BUILT, FAILED
from mirror.kernels.problems.problem import Problem
from mirror.kernels.runner.machine import Runner
from mirror.kernels.runner.workspace import open_workspace

_BUILDS = re.compile(rb"\bcpp_extension\b")
_FOR_GPU = re.compile(rb"\b(cuda_sources|__global__)\b")
_RECORD_NAME = re.compile(rf"[0-9a-f-]{{1,80}}(\{BUILT}|\{FAILED})")
_MOST_BYTES, _MOST_RECORDS = 256 << 20, 64
# A builder has the lowest priority, and one that runs out of time costs a second compile.
_GPU_SECONDS, _CPU_SECONDS = 600, 90


def build_ahead(runner: Runner, problem: Problem, source: bytes) -> Mapping[str, bytes]:
    """Records for `open_workspace`, by name. They are hostile, and only the sandbox reads them."""
    if not _BUILDS.search(source) or (not runner.device.is_gpu and _FOR_GPU.search(source)):
        return {}
    if runner.build_cache is None:
        return _build(runner, problem, source)[0]
    # The builder runs the board's modules too, and those may be a stranger's.
    modules = {name: hashlib.sha256(data).hexdigest() for name, data in problem.stubs().items()}
    setting = json.dumps([runner.toolchain.fingerprint, runner.device.properties, modules])
    if records := runner.build_cache.read(source, setting):
        return records
    records, is_whole = _build(runner, problem, source)
    # A failure may come from a header that the user is about to install.
    if records and is_whole and all(name.endswith(BUILT) for name in records):
        runner.build_cache.write(source, setting, records)
    return records


def _build(runner: Runner, problem: Problem, source: bytes) -> tuple[dict[str, bytes], bool]:
    """The records, and whether the builder came to its end."""
    with open_workspace(runner, problem, source, role=None) as workspace:
        seconds = runner.timeout or (_GPU_SECONDS if runner.device.is_gpu else _CPU_SECONDS)
        is_whole = runner.background.build(workspace.start_builder, seconds)
        return _collect(workspace.new_records), is_whole


def _collect(folder: Path) -> dict[str, bytes]:
    """No process of the builder's is left, but it may have left links, pipes or huge files."""
    records: dict[str, bytes] = {}
    room = _MOST_BYTES
    try:
        for path in [] if folder.is_symlink() else sorted(folder.iterdir()):
            file = path.lstat()
            is_record = _RECORD_NAME.fullmatch(path.name) and stat.S_ISREG(file.st_mode)
            if is_record and file.st_size <= room and len(records) < _MOST_RECORDS:
                records[path.name] = path.read_bytes()
                room -= file.st_size
    except OSError:
        return {}
    return records
