"""Signed receipts of runs on a real GPU. `receipts/gpu/README.md` says how they were made."""

from pathlib import Path

DATA = Path(__file__).with_name("receipts") / "gpu"
OUTDATED = f"These receipts no longer count. Make them again, as {DATA / 'README.md'} says."
REPRODUCED = 1, 2, 3
REPLICATED, WRONG, SLOWER, SOLUTION, DEGENERATE = range(4, 9)


def import_real_runs(mirror):
    """Gives each submission's report, by its number."""
    mirror.import_files(DATA / "rows.jsonl", origin="examples", terms="Apache-2.0")
    for signer in ("first", "second"):
        mirror.trust_key(DATA / f"{signer}.pub", name=signer)
        taken = mirror.import_files(DATA / f"{signer}.jsonl")
        assert not (taken.rejected or taken.other_versions), OUTDATED
    reports = {number: mirror.show(number) for number in range(1, DEGENERATE + 1)}
    assert all(one.runs and one.runs[-1].is_current for one in reports.values()), OUTDATED
    return reports
