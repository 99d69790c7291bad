"""Technique analysis on real files: its speed beside LibCST's, and its score on labelled files.

    python benchmarks/techniques.py speed SOURCES [--files N]
    python benchmarks/techniques.py score SOURCES benchmarks/technique_labels.jsonl

SOURCES is a folder of .py files. Speed is processor time on one core, over all of them or a seeded
sample, in a random order, with the two sides taking turns on each file.
"""

import argparse
import hashlib
import json
import random
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from mirror.analyzers.techniques import find_techniques
from mirror.values.techniques import TechniqueReport

TARGET_RATIO = 5
TARGET_SCORE = 0.95
WARM_UP = b"import triton\n@triton.jit\ndef kernel(x): ...\nkernel[(1,)](0, num_warps=4)\n"
#: The label fields that list a technique's values.
LISTS = {
    "num_warps": "num-warps",
    "num_stages": "stages",
    "tile_m": "tile-m",
    "tile_n": "tile-n",
    "tile_k": "tile-k",
    "block": "block",
}


class BareVisitor(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)


def visit(source: bytes) -> None:
    """LibCST at its fastest: the wrapper does not copy the tree, and a rejected file just stops."""
    with suppress(cst.ParserSyntaxError, cst.CSTValidationError, ValueError, RecursionError):
        MetadataWrapper(cst.parse_module(source), unsafe_skip_copy=True).visit(BareVisitor())


def seconds(analyse: Callable[[bytes], object], source: bytes) -> float:
    start = time.process_time()
    analyse(source)
    return time.process_time() - start


def speed(paths: list[Path]) -> bool:
    warnings.simplefilter("ignore")
    visit(WARM_UP)
    find_techniques(WARM_UP)
    sources = [path.read_bytes() for path in paths]
    megabytes = sum(map(len, sources)) / 1e6
    theirs = ours = 0.0
    for source in sources:
        theirs += seconds(visit, source)
        ours += seconds(find_techniques, source)
    print(f"{len(paths)} files, {megabytes:.1f} MB")
    for name, total in (("bare LibCST visitor", theirs), ("mirror, all rules", ours)):
        print(f"{name:<22}{total:>8.2f} s{total / megabytes:>8.2f} s/MB")
    print(f"mirror is {theirs / ours:.1f} times as fast (target: {TARGET_RATIO}).")
    return theirs / ours >= TARGET_RATIO


def fields(report: TechniqueReport) -> dict[str, object]:
    def values(name: str) -> list[object]:
        return [technique.value for technique in report.techniques if technique.name == name]

    return {field: values(name) for field, name in LISTS.items()} | {
        "mma": bool(values("mma")),
        "autotune": bool(values("autotune")),
        "autotune_configs": next(iter(values("autotune")), 0),
    }


def score(paths: list[Path], labels: Path) -> bool:
    by_digest = {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in paths}
    exact = total = 0
    for row in map(json.loads, labels.read_text().splitlines()):
        if row["sha256"] not in by_digest:
            sys.exit(f"no source for {row['repo']} {row['commit']} {row['path']}")
        for field, found in fields(find_techniques(by_digest[row["sha256"]].read_bytes())).items():
            total += 1
            exact += found == row[field]
            if found != row[field]:
                print(f"{row['sha256'][:12]} {field}: labelled {row[field]}, found {found}")
    print(f"{exact} of {total} fields are exact ({exact / total:.1%}).")
    return exact / total >= TARGET_SCORE


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure technique analysis on real files.")
    parser.add_argument("measure", choices=("speed", "score"))
    parser.add_argument("sources", type=Path, help="a folder of .py files")
    parser.add_argument("labels", type=Path, nargs="?", help="labelled files, for the score")
    parser.add_argument("--files", type=int, help="size of a random sample")
    arguments = parser.parse_args()
    everything = sorted(arguments.sources.rglob("*.py"))
    if arguments.measure == "score":
        if not (arguments.labels and arguments.labels.is_file()):
            parser.error("the score needs a file of labels")
        return 0 if score(everything, arguments.labels) else 1
    arguments.files = arguments.files or len(everything)
    if not 0 < arguments.files <= len(everything):
        parser.error(f"cannot take {arguments.files} of the {len(everything)} .py files found")
    return 0 if speed(random.Random(0).sample(everything, arguments.files)) else 1


if __name__ == "__main__":
    sys.exit(main())
