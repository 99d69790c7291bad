"""Kernels per hour of `mirror verify --all`, beside KernelBot's three runs for each.

    python benchmarks/verify_batch.py CHECKOUT

The batch is 32 tunings of two example kernels. Four of them are then run one at a time, and once
more among kernels that try to keep the GPU busy.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from verify_time import upstream_seconds

KERNELS = Path(__file__).parents[1] / "examples" / "kernels"
SAMPLE = (0, 11, 20, 31)
HOG = """
import subprocess, sys, threading
import torch

SPIN = "import torch\\nwhile True: torch.cuda._sleep(10**12); torch.cuda.synchronize()"
subprocess.Popen([sys.executable, "-c", SPIN])

def churn():
    square = torch.ones(8192, 8192, device="cuda", dtype=torch.half)
    with torch.cuda.stream(side := torch.cuda.Stream()):
        while True:
            square @ square
            side.synchronize()

threading.Thread(target=churn, daemon=True).start()

def custom_kernel(data):
    return data[0] @ data[1]
"""


def tunings() -> list[tuple[str, str]]:
    matmul, add = ((KERNELS / name).read_text() for name in ("matmul.py", "vectoradd.py"))
    found = [
        ("matmul_v2", matmul.replace("128, 256, 64", f"{m}, {n}, {k}").replace("=8", f"={warps}"))
        for m, n, k, warps in product((64, 128), (64, 128), (32, 64), (4, 8))
    ] + [
        ("vectoradd_v2", add.replace("2048", str(block)).replace("=8", f"={warps}"))
        for block, warps in product((512, 1024, 2048, 4096), (2, 4, 8, 16))
    ]
    assert len(set(found)) == 32
    return found


def verify(kernels: list[tuple[str, str]], *options: str) -> tuple[float, list[dict]]:
    """The command's wall time, and its results in the order of `kernels`."""
    with tempfile.TemporaryDirectory() as folder:
        mirror = (sys.executable, "-m", "mirror", "--home", f"{folder}/store")
        rows = "".join(
            json.dumps({"submission_id": number, "problem_name": board, "code": code}) + "\n"
            for number, (board, code) in enumerate(kernels)
        )
        subprocess.run([*mirror, "import", "-", "--no-analyze"], input=rows.encode(), check=True)
        started = time.monotonic()
        command = [*mirror, "verify", "--all", "--format", "json", *options]
        results = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    results.sort(key=lambda result: int(result["id"].rpartition("-")[2]))
    return time.monotonic() - started, results


def main(checkout: str) -> None:
    kernels = tunings()
    seconds, batch = verify(kernels)
    assert [result["outcome"] for result in batch] == ["checked"] * len(kernels), batch
    ours = seconds / len(kernels)
    print(f"The batch took {seconds:.0f} s: {3600 / ours:.0f} kernels an hour.")

    sample = [kernels[number] for number in SAMPLE]
    _, solo = verify(sample, "--jobs", "1")
    hogs = [("matmul_v2", f"{HOG}# {number}\n") for number in range(len(sample))]
    _, mixed = verify([kernel for pair in zip(hogs, sample, strict=True) for kernel in pair])
    for number, alone, beside in zip(SAMPLE, solo, mixed[1::2], strict=True):
        together, crowded = (
            run["seconds"] / alone["seconds"] - 1 for run in (batch[number], beside)
        )
        print(
            f"{alone['id']}: {alone['seconds'] * 1e6:.1f} µs alone, "
            f"{together:+.1%} in the batch, {crowded:+.1%} among the hogs"
        )
    print("The hogs:", [(result["outcome"], result["seconds"]) for result in mixed[::2]])

    each_board = [upstream_seconds(checkout, *kernels[number]) for number in (0, -1)]
    theirs = statistics.fmean(each_board)
    print(f"KernelBot took {each_board} s: {3600 / theirs:.0f} kernels an hour.")
    print(f"The batch is {theirs / ours:.1f} times as fast.")


if __name__ == "__main__":
    main(*sys.argv[1:])
