"""The commands that need no sandbox work where Python lacks the calls that only Linux has."""

import os
import subprocess
import sys

import pytest
from samples import code

# As `sitecustomize`, this runs in the analysis workers too.
LIKE_MACOS = """
import fcntl, os, resource, select, signal

LINUX = ("sched_getaff", "sched_setaff", "memfd_", "MFD_", "pidfd_", "O_PATH", "O_TMPFILE", "pipe2",
    "waitid", "posix_f", "fdatasync", "getrandom", "prlimit", "epoll", "eventfd", "F_SEAL",
    "F_ADD_SEALS", "F_SETPIPE", "SIGRT", "sigtimedwait", "copy_file_range", "splice")
for module in (fcntl, os, resource, select, signal):
    for name in dir(module):
        if name.startswith(LINUX) or name.endswith("xattr"):
            delattr(module, name)

def setrlimit(kind, limits, real=resource.setrlimit):
    if kind == resource.RLIMIT_AS:
        raise ValueError("current limit exceeds maximum limit")
    real(kind, limits)

resource.setrlimit = setrlimit
"""
MAIN = """
import os, sys
from mirror.cli import main

assert not hasattr(os, "sched_getaffinity")
for command in sys.argv[1:]:
    assert not main(command.split(), standalone_mode=False), command
"""


@pytest.mark.slow
def test_the_commands_work(tmp_path, dataset, flat):
    rows = dataset(flat(1, code=code(1), license="MIT"), flat(2, code=code(2)))
    (tmp_path / "sitecustomize.py").write_text(LIKE_MACOS)
    commands = [f"import {rows.name}", "analyze", "list", "show 1", "diff 1 2", "audit --license"]
    commands += ["vendor 1 out", "export -o out.parquet", "takedown 2 -y", "audit --integrity"]
    path = os.pathsep.join([str(tmp_path), *filter(None, sys.path)])
    environment = os.environ | {"PYTHONPATH": path, "MIRROR_HOME": "store"}
    done = subprocess.run(
        [sys.executable, "-c", MAIN, *commands],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "could not be analysed" not in done.stderr
