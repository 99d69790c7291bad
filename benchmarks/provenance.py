"""The time for provenance on a dataset, beside that for a random tenth of it.

    python benchmarks/provenance.py ROWS.jsonl [UPSTREAM...]

It counts what an import spends on provenance, and `audit --provenance` of every submission.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

from mirror import Mirror
from mirror.progress import Stage

STAGES = (Stage.FINGERPRINTS, Stage.INDEX, Stage.UPSTREAMS)


def measure(rows: list[bytes], upstreams: tuple[str, ...]) -> float:
    with tempfile.TemporaryDirectory() as folder, Mirror(Path(folder, "store")) as mirror:
        for number, upstream in enumerate(upstreams):
            mirror.add_upstream(upstream, name=f"upstream-{number}")
        (path := Path(folder, "rows.jsonl")).write_bytes(b"".join(rows))
        marks: list[tuple[str, float]] = []
        mirror.import_files(
            path, origin="rows", progress=lambda now: marks.append((now.stage, time.monotonic()))
        )
        marks.append(("Auditing", time.monotonic()))
        origins = sum(len(audit.origins) for audit in mirror.audit_provenance())
        marks.append(("", time.monotonic()))
    seconds: Counter[str] = Counter()
    for (stage, start), (_, end) in pairwise(marks):
        seconds[stage] += end - start
    counted = {stage: seconds[stage] for stage in (*STAGES, "Auditing")}
    parts = ", ".join(f"{stage.lower()} {spent:.1f} s" for stage, spent in counted.items())
    print(f"{len(rows):,} rows, {origins:,} origins: {parts}")
    return sum(counted.values())


def main(dataset: str, *upstreams: str) -> None:
    rows = Path(dataset).read_bytes().splitlines(keepends=True)
    chosen = sorted(random.Random(0).sample(range(len(rows)), len(rows) // 10))
    tenth, whole = measure([rows[index] for index in chosen], upstreams), measure(rows, upstreams)
    print(f"Ten times the rows took {whole / tenth:.1f} times as long.")


if __name__ == "__main__":
    main(*sys.argv[1:])
