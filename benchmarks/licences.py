"""Licence detection beside ScanCode's: files a second, on the same sample, in one run.

    python benchmarks/licences.py SOURCES path/to/venv/bin/scancode

ScanCode needs an environment of its own, since it pins another spdx-tools. Both sides are timed
in processor time on one core, from reading a file to its findings, after an untimed warm-up.
"""

import argparse
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from mirror.analyzers.licenses import find_statements, reconcile

TARGET = 1000
#: A whole licence text, so that the warm-up loads every index that either tool has.
WARM_UP = Path(__file__).parent.parent / "LICENSE"
#: Patterns for other wording are compiled on first use.
LOOSE_WORDING = b"x = 1\n# The licence of this buffer is on the wiki.\n# Rows are not to be shared."
# The call that `scancode --license` makes for each file. The command itself reports wall time only.
SCANCODE = """
import sys, time
from scancode.api import get_licenses

warm_up, *paths = sys.argv[1:]
get_licenses(warm_up)
start = time.process_time()
for path in paths:
    get_licenses(path)
print(time.process_time() - start)
"""


def scancode_seconds(program: Path, paths: Sequence[Path]) -> float:
    python = program.resolve().with_name("python")
    return float(subprocess.check_output([python, "-c", SCANCODE, WARM_UP, *paths]))


def mirror_seconds(paths: Sequence[Path]) -> float:
    start = time.process_time()
    for path in paths:
        reconcile(None, find_statements(path.read_bytes()), None)
    return time.process_time() - start


def report(name: str, paths: Sequence[Path], seconds: float) -> None:
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    print(
        f"{name:<20}{len(paths):>7} files{megabytes:>8.1f} MB{seconds:>9.3f} s"
        f"{len(paths) / seconds:>10.2f} files/s{megabytes / seconds:>9.3f} MB/s"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description="Time licence detection beside ScanCode's.")
    parser.add_argument("sources", type=Path, help="a folder of .py files")
    parser.add_argument("scancode", type=Path, help="the scancode program in a virtual environment")
    parser.add_argument("--files", type=int, default=40, help="size of the random sample")
    arguments = parser.parse_args()
    everything = sorted(arguments.sources.rglob("*.py"))
    if not 0 < arguments.files <= len(everything):
        parser.error(f"cannot take {arguments.files} of the {len(everything)} .py files found")
    if not arguments.scancode.is_file():
        parser.error(f"{arguments.scancode} is not a file")
    sample = random.Random(0).sample(everything, arguments.files)

    find_statements(b"'''" + WARM_UP.read_bytes() + b"'''")
    find_statements(LOOSE_WORDING)
    ours = mirror_seconds(sample)
    theirs = scancode_seconds(arguments.scancode, sample)
    report("ScanCode, sample", sample, theirs)
    report("mirror, sample", sample, ours)
    # A small sample may miss the few files that need a full reading.
    report("mirror, all files", everything, mirror_seconds(everything))
    print(f"On the sample, mirror is {theirs / ours:,.0f} times as fast (target: {TARGET:,}).")
    return 0 if theirs / ours >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
