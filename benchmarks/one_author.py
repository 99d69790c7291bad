"""How the audits grow with the number of revisions that one author sends.

python benchmarks/one_author.py [FEW]
"""

import json
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from revision_chains import HEADER, Chain

from mirror import Mirror

#: The further columns of each kind of row. Those with no number are treated as files.
KINDS = {
    "rows": lambda number: {"submission_id": number},
    "GPL files": lambda _: {"license": "GPL-3.0-only"},
}


def audit_seconds(kind: str, revisions: int) -> list[float]:
    random = Random(0)
    chain = Chain(random, is_small=True)
    lines = chain.kernel()
    with tempfile.TemporaryDirectory() as folder, Mirror(Path(folder) / "store") as mirror:
        with (dataset := Path(folder) / "rows.jsonl").open("w") as file:
            for number in range(1, revisions + 1):
                # The first half never changes, so every revision shares it with all the others.
                lines[random.randrange(len(lines) // 2, len(lines))] = chain.statement()
                row = {"problem_name": "matmul_v2", "user_id": 1, **KINDS[kind](number)}
                sent = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
                row |= {"submission_time": str(sent), "code": f"{HEADER}def f{''.join(lines)}"}
                print(json.dumps(row), file=file)
        mirror.import_files(dataset)
        seconds = []
        for audit in (mirror.audit_licenses, mirror.audit_provenance):
            started = time.process_time()
            assert sum(1 for _ in audit()) == revisions
            seconds.append(time.process_time() - started)
        return seconds


def main(few: int = 500) -> None:
    for kind in KINDS:
        times = zip(audit_seconds(kind, few), audit_seconds(kind, 10 * few), strict=True)
        for audit, (short, long) in zip(("licences", "provenance"), times, strict=True):
            print(f"Ten times the {kind}, {audit}: {long / short:.1f} times as long ({long:.1f} s)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
