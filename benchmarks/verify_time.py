"""The wall time of `mirror verify` beside that of KernelBot's three runs, both from cold.

python benchmarks/verify_time.py CHECKOUT matmul_v2 examples/kernels/matmul.py
"""

import subprocess
import sys
import time
from pathlib import Path

from upstream import BubblewrapWithShm, Upstream

from mirror.kernels.problems import load_problem
from mirror.kernels.problems.tasks import Checkout
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.runner.workspace import open_workspace


def upstream_seconds(checkout: str, board: str, source: str) -> float:
    runner = set_up_runner(BubblewrapWithShm(), device="gpu")
    with open_workspace(runner, load_problem(board), source.encode()) as workspace:
        upstream = Upstream(Checkout(Path(checkout)), workspace)
        started = time.monotonic()
        checks = [upstream.run(mode).get("check") for mode in ("test", "benchmark", "leaderboard")]
        assert checks == ["pass"] * 3, checks
        return time.monotonic() - started


def main(checkout: str, board: str, path: str) -> None:
    theirs = upstream_seconds(checkout, board, Path(path).read_text())
    started = time.monotonic()
    command = [sys.executable, "-m", "mirror", "verify", "--file", path, "--board", board]
    subprocess.run(command, check=True)
    ours = time.monotonic() - started
    print(f"upstream {theirs:.1f} s, mirror {ours:.1f} s: a ratio of {ours / theirs:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
