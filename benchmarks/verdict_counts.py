"""Counts and filters by verdict, on a store and on one of a hundredth of its size.

    python benchmarks/verdict_counts.py ROWS FOLDER
    python benchmarks/verdict_counts.py --stores LARGE_HOME SMALL_HOME

The first form makes both stores in FOLDER, of short sources that share a template. A tenth of the
authors declare a licence, and one row in 200 has a run. Times are processor time.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from revision_chains import BOARDS, ROWS_PER_AUTHOR, Chain

from mirror import Mirror, Selection
from mirror.db.store import Store
from mirror.kernels.problems.boards import VERSIONS
from mirror.values.runs import Result, Run
from mirror.web.browser import Browser

REPEATS, RUN_EVERY = 9, 200
FILTERS = {
    "license=unknown": Selection(license_status="unknown"),
    "license=concluded": Selection(license_status="concluded"),
    "license=conflict": Selection(license_status="conflict"),
    "license=concluded&sort=date": Selection(license_status="concluded", sort="date"),
    "license=concluded&sort=time": Selection(license_status="concluded", sort="time"),
    "license=unknown&board=trimul": Selection(license_status="unknown", board="trimul"),
    "policy=permissive": Selection(policy="permissive"),
    "evidence=reported": Selection(evidence="reported"),
    "evidence=checked": Selection(evidence="checked"),
    "evidence=reproduced": Selection(evidence="reproduced"),
    "disputed=1": Selection(disputed=True),
}


def rows(count: int) -> Iterator[dict[str, object]]:
    random = Random(0)
    chain, boards = Chain(random), list(BOARDS.values())
    template = [chain.statement() for _ in range(6)]
    authors = max(40, count // ROWS_PER_AUTHOR)
    drafts = [[chain.statement() for _ in range(12)] for _ in range(authors)]
    for number in range(count):
        author = number % authors
        drafts[author][random.randrange(12)] = chain.statement()
        yield {
            "submission_id": number + 1,
            "problem_name": "matmul_v2" if number % RUN_EVERY == 0 else random.choice(boards),
            "user_id": str(author),
            "submission_time": 1_776_000_000 + number,
            "score": random.uniform(1e-3, 2e-3),
            "runner": "H100",
            "mode": "leaderboard",
            "passed": True,
            "license": "MIT" if author % 10 == 0 else None,
            "code": "".join(("def custom_kernel(data):\n", *template, *drafts[author])),
        }


def make(home: Path, count: int) -> Path:
    dataset = home.with_suffix(".jsonl")
    dataset.write_text("".join(json.dumps(row) + "\n" for row in rows(count)))
    run = Run(
        result=Result.RIGHT,
        reason="the outputs were right",
        started=datetime(2026, 9, 1, tzinfo=UTC),
        content_digest=None,
        board="matmul_v2",
        problem_version=VERSIONS["matmul_v2"],
        device="cpu",
        sandbox="bubblewrap",
        versions={},
    )
    with Mirror(home) as mirror:
        mirror.import_files(dataset)
        with closing(Store.open(home)) as store:
            for number in range(1, count + 1, RUN_EVERY):
                store.add_run(store.submissions.resolve(str(number)).id, run)
        mirror.analyze()
    return home


def seconds(home: Path, ask: Callable[[Browser], object]) -> float:
    """The store is opened each time, as it is for each request."""
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        with closing(Store.open(home)) as store:
            ask(Browser(store))
        times.append(time.process_time() - started)
    return statistics.median(times)


def compare(large: Path, small: Path, name: str, ask: Callable[[Browser], object]) -> None:
    here, there = seconds(large, ask), seconds(small, ask)
    print(f"{here / there:5.1f} times  {here * 1e3:5.1f} ms  {name}", flush=True)


def main() -> None:
    if sys.argv[1] == "--stores":
        large, small = map(Path, sys.argv[2:])
    else:
        count, folder = int(sys.argv[1]), Path(sys.argv[2])
        folder.mkdir(parents=True)
        large, small = make(folder / "large", count), make(folder / "small", count // 100)
    for home in (large, small):
        with closing(Store.open(home)) as store:
            if Browser(store).overview().pending:
                sys.exit(f"Run `mirror analyze --home {home}` first.")
    compare(large, small, "audit", Browser.overview)
    for name, selection in FILTERS.items():
        # The small store could not fill a longer page, and each row shown has its own cost.
        compare(large, small, name, lambda site, chosen=selection: site.page(chosen, rows=1))


if __name__ == "__main__":
    main()
