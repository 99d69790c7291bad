"""A unit that a table gives for a row, or in a row, counts for more than `--unit`."""

import json
import sqlite3
from contextlib import closing

import pytest

from mirror import MirrorError

NCU = """==PROF== Connected to process 41
"Process ID","Kernel Name","Block Size","Invocations","Section Name","Metric Name","Metric Unit",\
"Minimum","Maximum","Average"
"41","scan(int *)","(64, 1, 1)","3","Speed","Elapsed Cycles","cycle","124,000.00","126,000.00",\
"125,000.00"
"41","scan(int *)","(64, 1, 1)","3","Speed","Memory Throughput","%","10.00","30.00","20.00"
"""
DURATIONS = """\
"41","scan(int *)","(64, 1, 1)","3","Speed","Duration","usecond","80.00","84.00","82.50"
"41","scan(int *)","(64, 1, 1)","3","Own","gpu__time_duration.sum","usecond","80.00","84.00","82.50"
"41","fill(int *)","(64, 1, 1)","1","Speed","Duration","ms","1.25","1.25","1.25"
"""
NVPROF = """==41== Profiling result:
"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"
,%,ms,,us,us,ms,
"GPU activities",100.0,0.2475,3,82.5,80.0,0.084,"scan(int *)"
"""
MARKDOWN = """| Metric Name | Unit | Latency |
|---|---|---|
| Elapsed | cycle | 125000.0 |
| Duration | us | 82.5 |
"""


@pytest.mark.parametrize(
    ("name", "text", "seconds"),
    [
        ("ncu.csv", NCU + DURATIONS, [82.5e-6, 1.25e-3]),
        ("nvprof.csv", NVPROF, [82.5e-6]),
        ("notes.md", MARKDOWN, [None, 82.5e-6]),
    ],
    ids=["ncu", "nvprof", "markdown"],
)
def test_only_times_become_times(mirror, tmp_path, name, text, seconds):
    (tmp_path / name).write_text(text)
    report = mirror.import_files(tmp_path / name, unit="s", analyze=False)
    rows = mirror.show(report.sections[0]).benchmark.rows
    assert ([row.seconds for row in rows], report.rejected) == (seconds, ())
    assert list(mirror.audit_claims()) == []


@pytest.mark.parametrize("command", [["analyze"], ["repair", "--no-analyze"]])
def test_cycles_that_were_stored_as_a_time_are_corrected(cli, home, tmp_path, command):
    (path := tmp_path / "ncu.csv").write_text(NCU + DURATIONS)
    cli("import", path, "--unit", "us", "--no-analyze")
    with closing(sqlite3.connect(home / "mirror.db")) as database, database:
        database.execute("UPDATE claims SET seconds = 0.125 WHERE id = 1")
    cli(*command)
    claims = json.loads(cli("export").stdout)["claims"]
    assert [claim["seconds"] for claim in claims] == [82.5e-6, 1.25e-3]


def test_a_duration_in_an_unknown_unit_is_rejected_for_that(mirror, tmp_path):
    (tmp_path / "ncu.csv").write_text(NCU + DURATIONS.replace('"ms"', '"cycle"'))
    [row] = mirror.import_files(tmp_path / "ncu.csv", unit="us", analyze=False).rejected
    assert row.reason == "Average '1.25' has no known unit of time"


def test_a_profile_with_no_duration_is_refused(mirror, tmp_path):
    (tmp_path / "ncu.csv").write_text(NCU)
    with pytest.raises(MirrorError, match="the Duration metric"):
        mirror.import_files(tmp_path / "ncu.csv", unit="us")
