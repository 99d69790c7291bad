"""An import's time, memory and disk use, compared with a bare pass over the same file.

    python benchmarks/revision_chains.py 530000 rows.jsonl
    python benchmarks/import_size.py rows.jsonl SCRATCH [--analyze]

The bare pass reads, decodes and hashes. With --analyze, it compares an import of a tenth of the
rows with an import of them all.
"""

import argparse
import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

from revision_chains import write

MIRROR = (sys.executable, "-m", "mirror")
SMALL_ROWS, REPEATS = 4, 5


def bare_pass(dataset: Path) -> tuple[float, int]:
    """Its seconds, and the bytes of source."""
    started, size = time.monotonic(), 0
    with dataset.open("rb", buffering=2**20) as file:
        for line in file:
            source = base64.b64decode(json.loads(line)["code"])
            hashlib.sha256(source).digest()
            size += len(source)
    return time.monotonic() - started, size


def run(*command: object) -> tuple[float, float]:
    """Its seconds, and the peak MB of its largest process."""
    started = time.monotonic()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.monotonic() - started, usage.ru_maxrss / 1e3


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def without_analysis(dataset: Path, scratch: Path) -> None:
    bare, source_bytes = bare_pass(dataset)
    print(f"bare pass: {bare:.0f} s for {source_bytes / 1e9:.2f} GB of source")
    full, small = scratch / "full", scratch / "small"
    for name in ("import", "import again"):
        seconds, memory = run(*MIRROR, "--home", full, "import", dataset, "--no-analyze")
        print(f"{name}: {seconds:.0f} s, {seconds / bare:.1f} times bare, {memory:.0f} MB")
    for name in ("sources.git", "mirror.db"):
        print(f"{name}: {size_of(full / name) / source_bytes:.1%} of the source bytes")

    sample = write(SMALL_ROWS, scratch / "small.jsonl")
    run(*MIRROR, "--home", small, "import", sample, "--no-analyze")
    for command in (("show", 2), ("list", "--author", "author-30", "--board", "matmul_v2")):
        here, there = (
            min(run(*MIRROR, "--home", home, *command)[0] for _ in range(REPEATS))
            for home in (full, small)
        )
        print(f"{command[0]}: {here:.2f} s, {here / there:.1f} times that on {SMALL_ROWS} rows")

    plain = scratch / "plain.db"
    seconds, memory = run(
        sys.executable, "-m", "sqlite_utils", "insert", plain, "t", dataset, "--nl"
    )
    print(
        f"sqlite-utils insert: {seconds:.0f} s, {seconds / bare:.1f} times bare, {memory:.0f} MB, "
        f"{size_of(plain) / source_bytes:.0%} of the source bytes"
    )


def with_analysis(dataset: Path, scratch: Path) -> None:
    with dataset.open("rb") as file:
        count = sum(1 for _ in file)
        file.seek(0)
        (tenth := scratch / "tenth.jsonl").write_bytes(b"".join(islice(file, count // 10)))
    times = []
    for rows, path in ((count // 10, tenth), (count, dataset)):
        seconds, memory = run(*MIRROR, "--home", scratch / str(rows), "import", path)
        print(f"{rows:,} rows: {seconds:.0f} s, {memory:.0f} MB")
        times.append(seconds)
    print(f"Ten times the rows took {times[1] / times[0]:.1f} times as long.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure an import at size.")
    parser.add_argument("dataset", type=Path)
    parser.add_argument("scratch", type=Path, help="a new folder, which is removed afterwards")
    parser.add_argument("--analyze", action="store_true")
    arguments = parser.parse_args()
    arguments.scratch.mkdir()
    try:
        measure = with_analysis if arguments.analyze else without_analysis
        measure(arguments.dataset, arguments.scratch)
    finally:
        shutil.rmtree(arguments.scratch)


if __name__ == "__main__":
    main()
