import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import psutil
import pytest

from mirror import Mirror, MirrorError
from mirror.analyzers.techniques import RULES_VERSION
from mirror.db.store import Store
from mirror.progress import Stage
from mirror.values.analyses import Analysis, Analyzer
from mirror.values.runs import Result
from mirror.values.techniques import Technique

FIRST = "kernelbot-matmul-v2-1"


def execute(home, sql):
    with closing(sqlite3.connect(home / "mirror.db")) as database, database:
        database.execute(sql)


def test_plain_git_shows_an_authors_revisions_in_order(mirror, load, flat, git):
    load(flat(3), flat(1), flat(4, user_id="8"), flat(5, problem_name="sort_v2"))
    load(flat(2, file_name="renamed.py"))
    assert len(git("for-each-ref").splitlines()) == 3
    log = git("log", "-p", "--reverse", "--format=%an %s", mirror.show(1).source.git_ref)
    lines = [line for line in log.splitlines() if line.startswith(("author", "+R", "-R"))]
    assert lines == [
        "author-a kernelbot-matmul-v2-1: kernel.py",
        "+REVISION = 1",
        "author-a kernelbot-matmul-v2-2: renamed.py",
        "-REVISION = 1",
        "+REVISION = 2",
        "author-a kernelbot-matmul-v2-3: kernel.py",
        "-REVISION = 2",
        "+REVISION = 3",
    ]


def test_an_author_who_is_named_later_takes_the_submission_along(mirror, load, flat, git):
    load(flat(user_id=None, user_name=None))
    load(flat())
    assert git("for-each-ref", "--format=%(refname)").split() == [mirror.show(1).source.git_ref]


def test_hostile_names_stay_text(mirror, load, flat, git, tmp_path):
    names = [
        "../../../escaped",
        "a\nreset refs/heads/evil\ndone\n",
        "<a> \x00 \x1b[2J \ud800",
        "x.lock @{1} ~^:?*[\\",
        "'); DROP TABLE claims; --",
        ".git",
    ]
    columns = ("problem_name", "user_id", "user_name", "file_name", "runner", "license")
    rows = [
        flat(number, submission_time="1960-01-01", code="done\n\0", **dict.fromkeys(columns, name))
        for number, name in enumerate(names)
    ]
    assert load(*rows).added == len(names)
    assert load(*rows).unchanged == len(names)
    assert git("fsck", "--strict") == ""
    assert len(git("for-each-ref").splitlines()) == len(names)
    assert "\x1b" not in git("log", "--all")
    assert [mirror.source(summary.id) for summary in mirror.submissions()] == [b"done\n\0"] * len(
        names
    )
    assert not list(tmp_path.rglob("escaped*"))


def test_the_users_git_settings_have_no_effect(mirror, load, flat, git, tmp_path, monkeypatch):
    (tmp_path / ".gitconfig").write_text("[this is not valid")
    elsewhere = tmp_path / "elsewhere"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    for name in ("GIT_DIR", "GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE", "GIT_COMMON_DIR"):
        monkeypatch.setenv(name, str(elsewhere))
    load(flat(code="x = 1\r\n"))
    assert mirror.source(1) == b"x = 1\r\n"
    assert git("cat-file", "-s", f"{mirror.show(1).source.git_ref}:submission.py") == "7\n"
    assert not elsewhere.exists()


def test_a_lock_left_by_a_killed_git_is_cleared(mirror, home, load, flat, git):
    load(flat(1))
    ref = mirror.show(1).source.git_ref
    (home / "sources.git" / f"{ref}.lock").touch()
    load(flat(2))
    assert git("rev-list", "--count", ref) == "2\n"


def test_a_store_is_not_called_damaged_after_ctrl_c_ended_its_reader(mirror, load, flat):
    load(flat(1))
    source = mirror.source(1)
    readers = [child for child in psutil.Process().children() if "cat-file" in child.cmdline()]
    assert readers
    for reader in readers:
        reader.terminate()
    psutil.wait_procs(readers)
    assert mirror.source(1) == source


def test_a_second_writer_waits_while_readers_go_on(mirror, home, load, dataset, flat):
    load(flat(1))
    waiting = threading.Event()

    def note(progress):
        if progress.stage is Stage.WAITING:
            waiting.set()

    with ThreadPoolExecutor() as threads:
        with Store.writing(home), closing(sqlite3.connect(home / "mirror.db")) as database:
            database.execute("BEGIN EXCLUSIVE")
            second = threads.submit(Mirror(home).import_files, dataset(flat(2)), progress=note)
            assert waiting.wait(timeout=60)
            assert [summary.id for summary in mirror.submissions()] == [FIRST]
            assert mirror.source(1) == b"REVISION = 1\n"
        assert second.result().added == 1


def test_a_newer_format_is_refused(mirror, home, load, flat):
    load(flat())
    execute(home, "PRAGMA user_version = 99")
    for attempt in (lambda: mirror.show(1), lambda: load(flat(2))):
        with pytest.raises(MirrorError, match=r"format 99.*Upgrade"):
            attempt()


def test_a_file_that_is_no_database_is_named(mirror, home):
    home.mkdir()
    (home / "mirror.db").write_text("not a database, by a long way")
    with pytest.raises(MirrorError, match=r"mirror\.db: file is not a database"):
        mirror.show(1)


@pytest.mark.parametrize("git_object", ["(SELECT git_object FROM sources WHERE id = 2)", "'0000'"])
def test_damage_is_never_returned_as_source(mirror, home, load, flat, git_object):
    load(flat(1), flat(2))
    execute(home, f"UPDATE sources SET git_object = {git_object} WHERE id = 1")
    with pytest.raises(MirrorError, match="damaged"):
        mirror.source(1)


def test_findings_keep_their_types_and_survive_any_value(mirror, home, load, flat):
    load(flat())
    digest = mirror.show(1).source.digest
    found = tuple(Technique("x", value, 1, "\0") for value in (32, "32", None, 2**64, "\ud800"))
    with Store.writing(home) as store:
        store.findings.save(Analyzer.TECHNIQUES, [(digest, Analysis(RULES_VERSION, found))])
    values = [technique.value for technique in mirror.show(1).techniques]
    assert values == [32, "32", None, "0x10000000000000000", "\\ud800"]


def test_runs_come_back_whole_and_oldest_first(home, load, flat, h100_run):
    load(flat())
    earlier = replace(h100_run, started=h100_run.started - timedelta(1), reason="\udcff\0")
    with closing(Store.open(home)) as store:
        store.add_run(FIRST, h100_run)
        store.add_run(FIRST, earlier)
        assert store.runs(FIRST) == [earlier, h100_run]
        execute(home, "UPDATE runs SET details = json_set(details, '$.from_a_later_version', 1)")
        execute(home, "UPDATE runs SET details = json_remove(details, '$.confirmed')")
        assert store.runs(FIRST)[1] == replace(h100_run, confirmed=False)


def test_runs_decide_evidence_and_only_right_ones_are_measurements(
    mirror, home, load, flat, h100_run
):
    load(flat())
    with closing(Store.open(home)) as store:
        store.add_run(FIRST, h100_run)
        assert [summary.evidence for summary in mirror.submissions()] == ["reproduced"]
        store.add_run(FIRST, replace(h100_run, result=Result.SUSPECT, seconds=1e-9))
    report = mirror.show(1)
    assert (report.evidence, report.disputed) == ("reported", True)
    assert [run.outcome for run in report.runs] == ["reproduced", "suspect"]
    assert [(time.origin, time.gpu, time.seconds) for time in report.measurements] == [
        ("reported", "NVIDIA H100", 0.00025),
        ("measured", "NVIDIA H100", 0.00026),
    ]
