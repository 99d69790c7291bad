import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest

from mirror import Mirror, MirrorError
from mirror.analyzers import licenses, techniques
from mirror.ingest import importer
from mirror.progress import Stage

TAGGED = "# SPDX-License-Identifier: MIT\nx = 1\n"
KERNEL = """
import triton
import triton.language as tl

@triton.jit
def kernel(a, b):
    return tl.dot(a, b)
"""


def dump(home):
    with closing(sqlite3.connect(home / "mirror.db")) as database:
        return [line for line in database.iterdump() if "_sqlite_migrations" not in line]


def counts(report):
    return report.rows, report.added, report.unchanged, len(report.rejected)


def test_importing_again_changes_nothing(home, load, flat, legacy, git):
    rows = [flat(1), flat(2, score=0), flat(3, code=None), legacy(4), legacy(5)]
    assert counts(load(*rows)) == (5, 5, 0, 0)
    before = dump(home), git("for-each-ref"), git("count-objects", "-v")
    saved_again = [json.dumps(row, sort_keys=True).encode() + b"\r" for row in reversed(rows)]
    assert counts(load(b"\xef\xbb\xbf", *saved_again)) == (5, 0, 5, 0)
    assert (dump(home), git("for-each-ref"), git("count-objects", "-v")) == before


def test_the_date_of_import_is_that_of_the_first_row_and_is_not_exported(
    mirror, load, flat, tmp_path
):
    before = datetime.now(UTC)
    load(flat(1, code=None))
    first = mirror.show(1).imported
    load(flat(1), flat(2))
    assert before <= first == mirror.show(1).imported < mirror.show(2).imported
    mirror.export(tmp_path / "out.jsonl")
    assert "imported" not in json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert mirror.import_files(tmp_path / "out.jsonl").unchanged == 2


def test_a_score_rounded_by_a_spreadsheet_is_the_same_claim(load, flat):
    load(flat(score=0.00024651733289162315))
    assert load(flat(score="2.46517332891623E-04")).unchanged == 1


@pytest.mark.parametrize("batch_bytes", [1, importer.BATCH_BYTES])
def test_other_bytes_are_rejected_and_the_rest_lands(mirror, load, flat, monkeypatch, batch_bytes):
    monkeypatch.setattr(importer, "BATCH_BYTES", batch_bytes)
    report = load(flat(1), flat(1, code="y = 2", runner="A100"), b"{", flat(1), flat(2))
    assert counts(report) == (5, 2, 1, 2)
    assert [rejection.line for rejection in report.rejected] == [2, 3]
    assert "other bytes" in report.rejected[0].reason
    assert mirror.source(1) == b"REVISION = 1\n"
    assert [measurement.gpu for measurement in mirror.show(1).measurements] == ["NVIDIA H100"]


def test_a_declared_licence_may_join_but_never_change(mirror, load, flat):
    load(flat())
    assert counts(load(flat(license="MIT"), flat())) == (2, 1, 1, 0)
    [rejection] = load(flat(license="GPL-3.0-only")).rejected
    assert "'MIT', not 'GPL-3.0-only'" in rejection.reason
    assert mirror.show(1).license.declared == "MIT"


def test_a_conclusion_belongs_to_a_submission_and_not_to_its_bytes(mirror, load, flat):
    load(flat(1, code=TAGGED), flat(2, code=TAGGED, license="GPL-3.0-only"))
    assert [audit.license.status for audit in mirror.audit_licenses()] == ["concluded", "conflict"]


def test_source_may_follow_its_claims(mirror, load, flat):
    assert load(flat(code=None)).without_source == 1
    report = mirror.show(1)
    assert (report.source, report.revision_digest, len(report.measurements)) == (None, None, 1)
    with pytest.raises(MirrorError, match="No source is mirrored"):
        mirror.source(1)
    assert counts(load(flat(), flat(code=None))) == (2, 1, 1, 0)
    assert mirror.source(mirror.show(1).revision_digest) == b"REVISION = 1\n"


def test_six_legacy_rows_make_one_submission(mirror, load, legacy):
    rows = [
        legacy(run_id=1, run_mode="test", run_score=None, run_result={}),
        legacy(run_id=2, run_mode="test", run_score=None, run_result={}),
        legacy(run_id=3, run_mode="benchmark", run_score=None),
        legacy(run_id=4, run_mode="benchmark", run_score=None),
        legacy(run_id=5),
        legacy(run_id=6, run_passed=False, run_score=None, run_result=None),
    ]
    assert counts(load(*rows)) == (6, 6, 0, 0)
    assert len(list(mirror.submissions())) == 1
    report = mirror.show(1)
    assert [measurement.case for measurement in report.measurements] == [
        None,
        "m: 64",
        "m: 64",
        "m: 64",
    ]
    assert [claim.run for claim in report.untimed_claims if claim.passed is False] == ["6"]


def test_a_source_that_does_not_parse_is_mirrored_and_says_so(mirror, load, flat):
    broken = TAGGED + "def (:\n"
    assert load(flat(1, code=broken), flat(2, code=KERNEL)).not_analyzed == 1
    assert mirror.source(1) == broken.encode()
    assert "line 3" in mirror.show(1).analysis_problem
    assert mirror.show(1).license.detected == ("MIT",)
    assert mirror.show(2).analysis_problem is None
    assert "mma" in {technique.name for technique in mirror.show(2).techniques}


def test_equal_bytes_are_analysed_once_for_each_rules_version(mirror, load, flat, monkeypatch):
    def analysed(*rows):
        events = []
        load(*rows, progress=events.append)
        return {event.stage: event.done for event in events if event.total and event.stage in every}

    every = {Stage.LICENSES: 1, Stage.TECHNIQUES: 1, Stage.FINGERPRINTS: 1}
    assert analysed(flat(1, code=TAGGED + KERNEL), flat(2, code=TAGGED + KERNEL)) == every
    assert analysed(flat(3, code=TAGGED + KERNEL)) == {}
    before = mirror.show(1)

    monkeypatch.setattr(licenses, "RULES_VERSION", licenses.RULES_VERSION + 1)
    monkeypatch.setattr(techniques, "RULES_VERSION", techniques.RULES_VERSION + 1)
    assert mirror.show(1).license.concluded == "NOASSERTION"
    assert "mirror analyze" in mirror.show(1).analysis_problem
    assert [mirror.analyze().analyzed for _ in range(2)] == [1, 0]
    assert mirror.show(1) == before


def test_a_file_of_nothing_but_bad_rows_is_given_up(load, monkeypatch):
    monkeypatch.setattr(importer, "MAX_REJECTIONS", 3)
    rejected = load(*[b"x"] * 10).rejected
    assert (len(rejected), rejected[-1].line) == (4, 4)
    assert "not read from here on" in rejected[-1].reason


def test_a_wrong_path_is_found_before_anything_is_written(mirror, dataset, flat, tmp_path):
    (tmp_path / "empty").mkdir()
    for name, cause in (("absent.jsonl", "Cannot read"), ("empty", "add --library")):
        with pytest.raises(MirrorError, match=cause):
            mirror.import_files(dataset(flat()), tmp_path / name)
    assert not mirror.home.exists()


KILLED_IMPORT = """
import os, sys
from mirror import Mirror
from mirror.ingest import importer

importer.BATCH_BYTES = 1

stages = []

def kill(progress):
    stages.append(progress.stage.name)
    # A batch lands while the next is read.
    if len(stages) > 1 and stages[-1] == sys.argv[3]:
        os.kill(os.getpid(), 9)

Mirror(sys.argv[1]).import_files(sys.argv[2], progress=kill)
"""


@pytest.mark.parametrize("stage", ["READING", "HISTORY", "TECHNIQUES"])
def test_a_killed_import_can_be_run_again(mirror, tmp_path, dataset, flat, git, stage):
    path = dataset(flat(2), flat(1, code=KERNEL), flat(3, user_id="8"))
    killed = subprocess.run([sys.executable, "-c", KILLED_IMPORT, mirror.home, path, stage])
    assert killed.returncode == -9
    assert mirror.source(2) == b"REVISION = 2\n"
    assert list(mirror.audit_integrity()) == []
    mirror.import_files(path)
    with Mirror(tmp_path / "unbroken") as unbroken:
        unbroken.import_files(path)
        assert [mirror.show(n) for n in (1, 2, 3)] == [unbroken.show(n) for n in (1, 2, 3)]
    assert git("for-each-ref") == git("for-each-ref", store=unbroken.home)


@pytest.mark.parametrize("start", [["script.py"], ["-i"]], ids=["script", "repl"])
def test_the_api_needs_no_main_guard(tmp_path, home, dataset, flat, start):
    script = (
        "from mirror import Mirror\n"
        f"mirror = Mirror({str(home)!r})\n"
        f"print(mirror.import_files({str(dataset(flat(code=KERNEL)))!r}).added)\n"
        "print('mma' in [technique.name for technique in mirror.show(1).techniques])\n"
    )
    (tmp_path / "script.py").write_text(script)
    output = subprocess.check_output([sys.executable, *start], input=script.encode(), cwd=tmp_path)
    assert output.split() == [b"1", b"True"]
