"""Ranks follow KernelBot's rule, whatever the order of the rows, and its verdict is shown."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import permutations
from pathlib import Path

import pytest

from mirror import Mirror, Selection
from mirror.db.store import Store
from mirror.ranking.rulings import NOT_PUBLIC, ONLY_ONE_RUN, SLOWER_RANKS
from mirror.verify.batch import record

RELEASED = Path(__file__).parents[1] / "releases" / "59fcf7e" / "store.tar.gz"
OLD_DIGEST = "sha256:" + "a" * 64
NO_RUN = dict.fromkeys(("score", "passed", "mode", "runner"))


def ranks(mirror, **filters):
    """Each ranked submission's number, with its rank and its time in microseconds."""
    rows = mirror.submissions(Selection(sort="time", **filters))
    return [(int(r.id.split("-")[-1]), r.rank, round(r.seconds * 1e6)) for r in rows if r.rank]


@pytest.fixture
def run(legacy):
    """One legacy run. With no time, it is a test run."""

    def make(number, run_id, microseconds=None, *, gpu="AMD Instinct MI300X", **changes):
        case = {"benchmark.0.spec": "m: 64", "benchmark.0.mean": (microseconds or 0) * 1000}
        return legacy(number, run_id=run_id, run_system_info={"gpu": gpu, "torch": "2.8.0"}) | {
            "run_mode": "leaderboard" if microseconds else "test",
            "run_score": microseconds and microseconds / 1e6,
            "run_result": case if microseconds else None,
            **changes,
        }

    return make


@pytest.mark.parametrize(
    ("status", "verdict"),
    [
        *(("hacked", "disqualified"), (" HACKED", "disqualified")),
        *(("error", "failed"), ("failed", "failed"), ("Timed out", "failed")),
        *(("running", "unfinished"), ("on hold", "unfinished")),
        *(("succeeded", "accepted"), ("OK", "accepted"), (None, None)),
    ],
)
def test_a_status_beside_a_score_decides_whether_it_ranks(mirror, load, flat, status, verdict):
    load(flat(1, status=status), flat(2, score=0.0003), analyze=False)
    report, is_ranked = mirror.show(1), verdict in ("accepted", None)
    assert (report.board_verdict, report.board_status) == (
        verdict,
        status and status.strip().lower(),
    )
    assert ranks(mirror) == ([(1, 1, 250), (2, 2, 300)] if is_ranked else [(2, 1, 300)])
    [time] = report.measurements
    assert (time.seconds, time.rank, time.board_verdict) == (0.00025, is_ranked or None, verdict)


def test_no_result_depends_on_the_order_of_imports(tmp_path, dataset, flat, run):
    versions = [
        [flat(1), flat(2), flat(3, status="running"), flat(4), flat(5), flat(6, status=None)],
        [flat(1, status="hacked"), flat(2, passed=False), flat(3), flat(4, runner="A100")],
        [flat(4, runner="A100", passed=False), flat(5, status="failed", **NO_RUN), flat(6)],
    ]
    versions[0] += [run(11, 1, 150), run(12, 3, 100), run(13, 5, 180), run(14, 7, 90)]
    versions[1] += [run(11, 2, 200), run(12, 4, run_passed=False), run(13, 6, 180)]
    versions[2] += [run(14, 7, 90, run_passed=False)]
    files = [dataset(*rows) for rows in versions]
    for number, order in enumerate(permutations(files)):
        with Mirror(tmp_path / str(number)) as mirror:
            for paths in [[path] for path in order] if number % 2 else [order]:
                mirror.import_files(*paths, analyze=False)
            assert ranks(mirror) == [
                *((13, 1, 180), (11, 2, 200)),
                *((3, 1, 250), (4, 1, 250), (6, 1, 250)),
            ]
            verdicts = [row.board_verdict for row in mirror.submissions()]
            assert verdicts == [
                *("accepted", "failed", "accepted", "failed"),
                *("disqualified", "failed", "accepted", "accepted", "failed", "accepted"),
            ]
            assert mirror.import_files(*files, analyze=False).added == 0


def test_a_failure_holds_for_its_runner_and_hacked_for_all(mirror, load, flat, cli):
    load(flat(1, runner="B200"), flat(1, runner="NVIDIA", status="error"), analyze=False)
    load(flat(2), flat(2, runner="A100", status="hacked"), analyze=False)
    assert [time.rank for n in (1, 2) for time in mirror.show(n).measurements] == [1, *[None] * 3]
    assert [row.board_verdict for row in mirror.submissions(Selection(gpu="NVIDIA"))] == ["failed"]
    assert "On NVIDIA: Its board gave it the status 'error'." in cli("show", 1).stdout


def test_a_ranking_that_loses_its_last_time_is_gone(mirror, load, flat, home):
    load(flat(1), analyze=False)
    load({"submission_id": 1, "leaderboard_id": 540, "status": "hacked"}, analyze=False)
    with closing(sqlite3.connect(home / "mirror.db")) as database:
        assert (
            database.execute("SELECT 1 FROM rankings UNION SELECT 1 FROM standings").fetchall()
            == []
        )
        assert database.execute("SELECT * FROM disqualified").fetchall() == [(mirror.show(1).id,)]


def test_the_slower_legacy_run_ranks_with_its_cases_and_says_so(mirror, load, run, cli):
    load(run(1, 1, 150), run(1, 2, 200), run(2, 3, 180), analyze=False)
    times = mirror.show(1).measurements
    assert [(time.rank, time.of) for time in times] == [(None, None), (2, 2)] * 2
    assert {time.rank_caveat for time in times} == {SLOWER_RANKS}
    lone = mirror.show(2)
    assert (lone.board_verdict, lone.measurements[0].rank_caveat) == (None, ONLY_ONE_RUN)
    assert SLOWER_RANKS in cli("list", "--sort", "time").stderr
    assert SLOWER_RANKS in cli("show", 1).stdout
    assert mirror.diff(1, 2).times[0].old_seconds == 0.0002


def test_a_flat_row_tells_which_legacy_run_was_public(mirror, load, run, flat):
    public = flat(1, leaderboard_id=399, problem_name="amd-fp8-mm", runner="MI300", score=150e-6)
    load(run(1, 1, 150), run(1, 2, 200), public, analyze=False)
    assert ranks(mirror) == [(1, 1, 150)]
    assert mirror.show(1).measurements[1].rank_caveat == NOT_PUBLIC


def test_legacy_runs_are_paired_without_ids_and_across_one_runners_cards(mirror, load, run):
    load(
        *(run(1, None, 150), run(1, None, 200)),
        *(run(2, 1, 150), run(2, 2, 210, gpu="AMD Instinct MI300X VF")),
        *(run(3, 3, 150), run(3, 4, gpu="AMD Instinct MI325X", run_passed=False)),
        *(run(4, 5, 150), run(4, 6, run_system_info=None, run_passed=False)),
        *(run(5, 7, 220), run(5, 8, gpu="NVIDIA H100 80GB HBM3", run_passed=False)),
        *(run(6, 9, 230), run(6, 10, run_mode="profile", run_passed=False)),
        analyze=False,
    )
    assert ranks(mirror) == [(1, 1, 200), (2, 2, 210), (5, 3, 220), (6, 4, 230)]


def test_a_file_of_passed_runs_shows_that_a_second_run_broke_off(mirror, load, run):
    load(run(1, 1), run(1, 2, 150), run(1, 3), analyze=False)
    assert (ranks(mirror), mirror.show(1).board_verdict) == ([], "unfinished")
    load(run(1, 4, 160), analyze=False)
    assert (ranks(mirror), mirror.show(1).board_verdict) == ([(1, 1, 160)], "accepted")


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_an_export_carries_the_verdicts(mirror, load, flat, run, tmp_path, name):
    load(flat(1, status="hacked"), flat(2), run(3, 1, 150), run(3, 2, 200), analyze=False)
    assert mirror.export(tmp_path / name).board_verdicts == {"accepted": 2, "disqualified": 1}
    with Mirror(tmp_path / "other") as other:
        other.import_files(tmp_path / name, analyze=False)
        assert list(other.submissions()) == list(mirror.submissions())
        assert ranks(other) == [(3, 1, 200), (2, 1, 250)]


def test_every_command_shows_the_verdict(load, flat, cli):
    load(flat(1, status="hacked"), flat(2), flat(3, status="\x1b[2Jgone"), analyze=False)
    assert "reported, board: hacked" in cli("list", "--sort", "time").stdout
    assert "disqualified,hacked" in cli("list", "--format", "csv").stdout
    assert "disqualified  Its board gave it the status 'hacked'" in cli("show", 1).stdout
    assert "the status 'hacked'" in cli("diff", 1, 2).stdout
    exported = cli("export", 1)
    row = json.loads(exported.stdout)
    assert (row["board_verdict"], row["claims"][0]["ranked"]) == ("disqualified", False)
    assert "Not ranked by their board: 1 disqualified" in exported.stderr
    assert "\x1b" not in cli("list").stdout + cli("show", 3).stdout


def test_a_good_run_of_ours_carries_the_boards_verdict(load, flat, home, h100_run):
    load(flat(1, status="hacked"), analyze=False)
    with closing(Store.open(home)) as store:
        [result] = record(store, ["kernelbot-matmul-v2-1"], h100_run)
    assert "'hacked'" in result.caveats[-1]


@pytest.fixture
def released_home(tmp_path):
    """The release's store, with claims as that release wrote them: every passed run in a cohort."""
    shutil.unpack_archive(RELEASED, tmp_path / "released", filter="data")
    home = tmp_path / "released" / "store"
    with closing(sqlite3.connect(home / "mirror.db")) as database, database:
        database.executemany(
            "INSERT INTO claims (submission_id, gpu, seconds, mode, passed, run, cohort)"
            " SELECT id, ?, ?, 'leaderboard', ?, ?, ? FROM submissions WHERE number = ?",
            [
                ("AMD Instinct MI300X VF", 0.002, True, "1", 77, 2),
                ("AMD Instinct MI300X VF", 0.003, True, "2", 77, 2),
                ("AMD Instinct MI300X VF", 0.001, True, "3", 77, 3),
                ("AMD Instinct MI300X", None, False, "4", None, 3),
            ],
        )
    return home


@pytest.mark.parametrize("is_read_only", [False, True])
def test_a_released_store_is_ranked_again_when_opened(released_home, is_read_only, monkeypatch):
    before = (released_home / "mirror.db").read_bytes()
    if is_read_only:  # File modes do not stop root.
        monkeypatch.setattr("mirror.db.store.is_read_only", lambda _: True)
    with Mirror(released_home) as mirror:
        assert ranks(mirror, gpu="MI300X") == [(2, 1, 3000)]
        assert "AMD Instinct MI300X" in [revision.gpu for revision in mirror.show(2).revisions]
    assert not is_read_only or (released_home / "mirror.db").read_bytes() == before


def test_a_digest_from_before_its_gpu_was_known_still_names_it(released_home, dataset):
    with closing(sqlite3.connect(released_home / "mirror.db")) as database, database:
        of_second = "WHERE submission_id = (SELECT id FROM submissions WHERE number = 2)"
        database.execute(f"UPDATE revisions SET gpu = NULL, digest = ? {of_second}", [OLD_DIGEST])
    with Mirror(released_home) as mirror:
        second = mirror.show(2)
        row = {"submission_id": 2, "problem_name": second.board, "status": "hacked"}
        assert mirror.import_files(dataset(row), origin=second.origin, analyze=False).added == 1
        assert mirror.show(OLD_DIGEST).id == second.id and second.revision_digest != OLD_DIGEST


def test_an_export_from_before_a_profile_was_known_joins_its_ranking(mirror, load, flat, tmp_path):
    board = {"problem_name": "nvfp4_gemm", "leaderboard_id": 597, "runner": "NVIDIA"}
    with Mirror(tmp_path / "earlier") as earlier:
        (rows := tmp_path / "flat.jsonl").write_text(json.dumps(flat(1, **board)))
        earlier.import_files(rows, analyze=False)
        earlier.export(tmp_path / "export.jsonl")
    row = json.loads((tmp_path / "export.jsonl").read_text())
    row["claims"][0]["profile"] = None
    load(row, analyze=False)
    load(flat(2, score=0.0003, **board), analyze=False)
    assert ranks(mirror) == [(1, 1, 250), (2, 2, 300)]


def test_a_repair_gives_claims_the_profile_that_no_migration_could(mirror, home, load, flat):
    """The rows of a damaged database are copied into one that is migrated already."""
    load(flat(1), flat(2, score=0.0003), analyze=False)
    mirror.close()
    with closing(sqlite3.connect(home / "mirror.db")) as database, database:
        database.execute("UPDATE claims SET profile = NULL, cohort = 7 WHERE id = 1")
    mirror.repair(analyze=False)
    assert ranks(mirror) == [(1, 1, 250), (2, 2, 300)]


def test_importing_again_gives_a_claim_the_status_that_it_lacked(mirror, load, flat):
    load(flat(1, status=None), analyze=False)
    assert "Import the dataset's rows" in mirror.show(1).board_reason
    assert load(flat(1, status="hacked"), analyze=False).added == 1
    assert [(time.rank, time.board_status) for time in mirror.show(1).measurements] == [
        (None, "hacked")
    ]
