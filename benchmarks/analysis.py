"""Analyse one store with two checkouts at once, and compare their cost and their findings.

    python benchmarks/analysis.py OLD_CHECKOUT NEW_CHECKOUT INPUT...

The old checkout imports the inputs without analysis, and each checkout analyses its own copy of
that store. They run at the same time, so that both meet the same load. The exit code is 1 if any
findings differ. Those of an analyzer whose rules version differs are shown, but do not count.
"""

import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

#: The tables that each analyzer fills.
TABLES = {
    "techniques": ("techniques", "languages", "import_effects", "configs"),
    "licenses": ("license_statements",),
    "provenance": ("sketches", "citations"),
    "words": ("word_places",),
}


def start(checkout: Path, home: Path, *arguments: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "mirror", "--home", str(home), *arguments]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)


def cost(process: subprocess.Popen[bytes]) -> tuple[float, int]:
    """Processor seconds with all its children, and the MB of the largest one (on Linux)."""
    _, status, usage = os.wait4(process.pid, 0)
    if (code := os.waitstatus_to_exitcode(status)) not in (0, 1):
        sys.exit(f"{process.args!r} ended with {code}.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def by_source(database: sqlite3.Connection, sql: str) -> dict[int, bytes]:
    """A digest of each source's rows, in order. The first column is the source's id."""
    digests = defaultdict(hashlib.sha256)
    for source, *row in database.execute(sql):
        digests[source].update(repr(row).encode())
    return {source: digest.digest() for source, digest in digests.items()}


def findings(home: Path, analyzer: str) -> tuple[set[int], dict[str, dict[int, bytes]]]:
    """The versions of the rules that were used, and what is in each table."""
    with closing(sqlite3.connect(home / "mirror.db")) as database:
        database.execute("CREATE VIRTUAL TABLE temp.places USING fts5vocab(main, words, instance)")
        database.execute(
            "CREATE TEMP VIEW word_places AS SELECT doc AS source_id, term, count(*), sum(offset)"
            " FROM places GROUP BY term, doc"
        )
        analyses = f"FROM analyses WHERE analyzer = '{analyzer}'"
        queries = {table: f"SELECT source_id, * FROM {table}" for table in TABLES[analyzer]}
        queries["problems"] = f"SELECT source_id, problem {analyses}"
        versions = {version for (version,) in database.execute(f"SELECT rules_version {analyses}")}
        return versions, {name: by_source(database, sql) for name, sql in queries.items()}


def agree(old_home: Path, new_home: Path, analyzer: str) -> bool:
    (old_rules, old), (new_rules, new) = findings(old_home, analyzer), findings(new_home, analyzer)
    if not (old_rules and new_rules):
        sys.exit(f"A checkout stored no analysis of {analyzer}.")
    print(f"{analyzer}, under rules {sorted(old_rules)} and {sorted(new_rules)}:")
    for table in old:
        sources = old[table].keys() | new[table].keys()
        changed = sum(old[table].get(source) != new[table].get(source) for source in sources)
        print(f"  {table}: {changed:,} of {len(sources):,} sources differ")
    return old == new or old_rules != new_rules


def main(old: Path, new: Path, inputs: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        homes = Path(folder, "old"), Path(folder, "new")
        cost(start(old, homes[0], "import", "--no-analyze", *inputs))
        shutil.copytree(*homes)
        running = [start(old, homes[0], "analyze"), start(new, homes[1], "analyze")]
        costs = [cost(process) for process in running]
        for checkout, (seconds, megabytes) in zip((old, new), costs, strict=True):
            print(f"{checkout}: {seconds:.1f} s of processor time, at most {megabytes} MB")
        print(f"The new takes {costs[1][0] / costs[0][0]:.2f} of the old one's time.")
        verdicts = [agree(*homes, analyzer) for analyzer in TABLES]
    return all(verdicts)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(not main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
