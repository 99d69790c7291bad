"""Each page's time on a large and a small store, and many clients before and during an import.

    python benchmarks/site_pages.py LARGE_HOME SMALL_HOME

Both hold rows of benchmarks/revision_chains.py, analysed. The import adds rows to the large one
and leaves them unanalysed, so run `mirror analyze` before measuring again.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

from revision_chains import rows

MIRROR = (sys.executable, "-m", "mirror")
REPEATS, CLIENTS, IMPORTED_ROWS, IDLE_SECONDS = 5, 50, 10_000, 30
PAGES = (
    "/",
    "/boards/nvfp4_gemv",
    "/boards/nvfp4_gemv?best=1",
    "/boards/nvfp4_gemv?evidence=reproduced",
    "/boards/nvfp4_gemv?start=1000",
    "/boards/nvfp4_gemv?has_source=1",
    "/boards/nvfp4_gemv?has_source=1&best=1",
    "/boards/nvfp4_gemv?technique=mma",
    "/implementations/5000",
    "/implementations/5000/diff",
    "/search",
    "/search?sort=date",
    "/search?q=tl.dot",
    "/search?q=absent",
    "/search?q=author-3",
    "/search?q=tl.dot&sort=time",
    "/search?q=lane_warp&q=head_gate&sort=date",
    "/search?gpu=H100&board=trimul&sort=time",
    "/search?gpu=T4",
    "/search?author=author-3",
    "/search?author=author-3&sort=time",
    "/search?technique=tile-k%3D32",
    "/search?license=conflict",
    "/search?policy=permissive",
    "/audit",
    "/api/v1/audit",
    "/api/v1/openapi.json",
    "/api/v1/rankings?board=trimul&gpu=H100",
    "/evidence",
    "/api/v1/implementations/5000?include=source",
    "/api/v1/implementations?board=trimul",
)


@contextmanager
def serving(home: str) -> Iterator[str]:
    command = [*MIRROR, "serve", "--home", home, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip().removesuffix("/")
        finally:
            server.terminate()


def fetch(address: str) -> float:
    started = time.monotonic()
    with urlopen(address, timeout=60) as reply:
        reply.read()
    return time.monotonic() - started


def compare(large: str, small: str) -> None:
    for page in PAGES:
        pairs = [(fetch(large + page), fetch(small + page)) for _ in range(REPEATS)]
        here, there = map(statistics.median, zip(*pairs, strict=True))
        print(f"{here / there:5.1f} times  {here * 1e3:5.0f} ms  {page}", flush=True)


def crowd(site: str, when: str, is_over: Callable[[], bool]) -> float:
    """Each client asks for one page after another. Returns the longest wait."""
    waits: list[float] = []

    def browse(first: int) -> Counter[str]:
        answers: Counter[str] = Counter()
        for page in islice(cycle(PAGES), first, None):
            if is_over():
                break
            try:
                waits.append(fetch(site + page))
                answers["right"] += 1
            except (URLError, OSError) as error:
                answers[f"{page}: {error}"] += 1
        return answers

    with ThreadPoolExecutor(CLIENTS) as pool:
        answers = sum(pool.map(browse, range(CLIENTS)), Counter())
    median, longest = statistics.median(waits), max(waits)
    print(f"{CLIENTS} clients {when}: {dict(answers)}")
    print(f"Their median wait was {median:.1f} s, the longest {longest:.1f} s.", flush=True)
    return longest


def crowd_during_import(site: str, home: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        dataset, first = Path(folder, "more.jsonl"), time.time_ns() // 1000
        with dataset.open("w") as file:
            for row in rows(IMPORTED_ROWS, seed=1):
                row["submission_id"] += first
                file.write(json.dumps(row) + "\n")
        importer = subprocess.Popen([*MIRROR, "--home", home, "import", dataset, "--no-analyze"])
        longest = crowd(site, "during an import", lambda: importer.poll() is not None)
    assert importer.returncode == 0
    return longest


def main() -> None:
    large_home, small_home = sys.argv[1:]
    with serving(large_home) as large, serving(small_home) as small:
        compare(large, small)
        end = time.monotonic() + IDLE_SECONDS
        idle = crowd(large, "on an idle store", lambda: time.monotonic() > end)
        busy = crowd_during_import(large, large_home)
    print(f"The import made the longest wait {busy / idle:.1f} times as long.")


if __name__ == "__main__":
    main()
