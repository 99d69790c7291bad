"""The wall time of `mirror verify` beside that of KernelBot's three runs, both from cold.

python benchmarks/verify_time.py CHECKOUT matmul_v2 examples/kernels/matmul.py
"""

import subprocess
import sys
import time
from pathlib import Path

from calibration import read_job
from upstream import BubblewrapWithShm, Upstream

from mirror.kernels.runner import set_up_runner
from mirror.kernels.tasks import Checkout
from mirror.kernels.workspace import open_workspace


def main(folder: str, board: str, path: str) -> None:
    job, runner = read_job(f"{board}={path}"), set_up_runner(BubblewrapWithShm(), device="gpu")
    with open_workspace(runner, job.problem, job.source) as workspace:
        upstream = Upstream(Checkout(Path(folder)), workspace)
        started = time.monotonic()
        checks = [upstream.run(mode).get("check") for mode in ("test", "benchmark", "leaderboard")]
        theirs = time.monotonic() - started
    assert checks == ["pass"] * 3, checks

    started = time.monotonic()
    command = [sys.executable, "-m", "mirror", "verify", "--file", path, "--board", board]
    subprocess.run(command, check=True)
    ours = time.monotonic() - started
    print(f"upstream {theirs:.1f} s, mirror {ours:.1f} s: a ratio of {ours / theirs:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
