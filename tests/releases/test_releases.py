"""The two promises: a release's programs keep working, and its stores and files keep opening.

Each folder here was written by `scripts/freeze-release` at that commit. Never write one again.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from releases.facts import read_facts
from releases.interface import describe_interface

from mirror import Mirror, RunOptions

EXAMPLES = Path(__file__).parents[2] / "examples" / "dataset.jsonl"
EXPORTED = {"id", "author", "submitted", "code", "claims", "reference", "problem_code", "speedups"}
FIRST = Path(__file__).with_name("59fcf7e")
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.txt"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def released_store(release, tmp_path):
    shutil.unpack_archive(release / "store.tar.gz", tmp_path / "released", filter="data")
    return tmp_path / "released" / "store"


@pytest.fixture
def facts(release):
    return json.loads((release / "facts.json").read_text())


def limited_to(old, new):
    """`new` without the fields that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: limited_to(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [limited_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def names_in_database(home, query):
    with closing(sqlite3.connect(home / "mirror.db")) as database:
        return {name for (name,) in database.execute(query)}


def test_the_first_release_is_recorded():
    assert FIRST in RELEASES


def test_nothing_has_left_the_interface(release, released_store):
    with Mirror(released_store) as store:
        store.analyze()  # Newer rules leave the released findings out of date.
    released = (release / "interface.txt").read_text().splitlines()
    assert sorted(set(released) - set(describe_interface(released_store))) == []


def test_a_released_store_keeps_every_fact(released_store, facts):
    assert not (released_store / "runner.key").exists()
    assert limited_to(facts, read_facts(released_store)) == facts
    with Mirror(released_store) as store:
        assert list(store.audit_integrity()) == []


@pytest.mark.parametrize("release", [FIRST], ids=[FIRST.name])
def test_the_first_release_kept_no_time_of_import(released_store):
    with Mirror(released_store) as store:
        assert store.show(4).imported is None


@pytest.mark.slow
@pytest.mark.parametrize("release", sorted({*RELEASES} - {FIRST}), ids=lambda folder: folder.name)
def test_a_released_problem_and_its_tensor_file_can_still_be_run(released_store, facts):
    graded = [row["id"] for row in facts["submissions"] if row["reference"]]
    with Mirror(released_store) as store:
        results = store.verify(*graded, options=RunOptions(device="cpu"))
    assert [result.outcome for result in results] == ["checked", "checked"]


def test_a_released_store_still_gives_its_verdicts(released_store):
    with Mirror(released_store) as store:
        store.analyze()
        levels = [store.show(number).evidence for number in (2, 3, 4)]
        assert levels == ["checked", "reported", "checked"]
        assert store.show(3).license.status == "curated"
        assert "matmul.py" in [
            item.upstream.path for item in store.show(4).origins if item.upstream
        ]
        assert store.count_figures()["traced"] > 0


def test_a_released_takedown_still_holds(released_store):
    with Mirror(released_store) as store:
        report = store.import_files(EXAMPLES, origin="examples", terms="Apache-2.0", analyze=False)
        assert (report.taken_down, store.show(1).source) == (1, None)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT name FROM _sqlite_migrations",
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')",
    ],
    ids=["migrations", "tables"],
)
def test_a_new_store_has_all_that_a_released_one_had(query, released_store, tmp_path):
    with Mirror(tmp_path / "new") as store:
        store.new_key()
    released = names_in_database(released_store, query)
    assert released
    assert released <= names_in_database(tmp_path / "new", query)


@pytest.mark.parametrize("name", ["export.jsonl", "export.parquet"])
def test_a_released_export_imports(name, release, facts, tmp_path):
    with Mirror(tmp_path / "new") as store:
        assert store.import_files(release / name, analyze=False).rejected == ()
    imported = read_facts(tmp_path / "new")["submissions"]
    for old, new in zip(facts["submissions"], imported, strict=True):
        for field in old.keys() & EXPORTED:
            assert limited_to(old[field], new[field]) == old[field]


def test_a_released_receipt_imports_and_counts(release, tmp_path):
    with Mirror(tmp_path / "new") as store:
        store.import_files(release / "export.jsonl", analyze=False)
        report = store.import_files(release / "receipts.jsonl", analyze=False)
        assert report.receipts == len((release / "receipts.jsonl").read_text().splitlines())
        assert (report.rejected, store.show(4).evidence) == ((), "reported")
        store.trust_key(release / "runner.pub")
        assert store.show(4).evidence == "checked"


def test_the_first_releases_timed_receipts_are_judged_by_the_tighter_rule(mirror, cli):
    """It reproduced all four. Its clock read 1.15, 1.27, 1.01 and 1.01 times the figure."""
    mirror.import_files(EXAMPLES, origin="examples", analyze=False)
    assert mirror.import_files(FIRST / "h100-receipts.jsonl").rejected == ()
    mirror.trust_key(FIRST / "h100.pub")
    reports = [mirror.show(number) for number in (1, 2, 3, 4)]
    assert [report.evidence for report in reports] == ["reproduced", "checked", *["reproduced"] * 2]
    assert "verifying again may raise it" in reports[1].runs[0].reason
    assert "at most 665.9 µs  measured" in cli("show", 2).stdout
