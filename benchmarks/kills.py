"""Kill an import at random moments, and check that nothing is lost.

    python benchmarks/kills.py [KILLS]

After each kill the store must pass the integrity audit, and the same command must then give the
facts of an unbroken import.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from revision_chains import write

from mirror import Mirror, MirrorError

ROWS = 150
# Small batches, so that kills fall between them and within them.
IMPORT = (
    "import sys, mirror, mirror.ingest.importer as importer; importer.BATCH_BYTES = 2**19; "
    "print(flush=True); mirror.Mirror(sys.argv[1]).import_files(sys.argv[2], analyze=False)"
)


def run(home: Path, dataset: Path, kill_after: float | None = None) -> tuple[float, bool]:
    """The seconds that it took, and whether it was killed in time."""
    command = [sys.executable, "-c", IMPORT, home, dataset]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.readline()
        started = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            process.wait(kill_after)
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode in (0, -signal.SIGKILL)
    return time.monotonic() - started, process.returncode != 0


def facts(home: Path) -> list[object]:
    with Mirror(home) as mirror:
        assert not (damage := list(mirror.audit_integrity())), damage
        return [mirror.show(summary.id) for summary in mirror.submissions()]


def main(wanted: int = 50) -> None:
    choose, kills = random.Random(0), 0
    with tempfile.TemporaryDirectory() as folder:
        dataset = write(ROWS, Path(folder, "rows.jsonl"))
        seconds, _ = run(Path(folder, "unbroken"), dataset)
        expected = facts(Path(folder, "unbroken"))
        while kills < wanted:
            home = Path(tempfile.mkdtemp(dir=folder))
            kills += run(home, dataset, choose.uniform(0, seconds))[1]
            try:
                facts(home)
            except MirrorError as error:
                assert "There is no store" in str(error)
            run(home, dataset)
            assert facts(home) == expected
    print(f"{kills} kills lost nothing.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
