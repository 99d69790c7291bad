"""The boards' records, and what their timing methods mean for a claim."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from itertools import product

import pytest

from mirror import Mirror
from mirror.kernels.problems.boards import BOARDS, timing_profile
from mirror.readers.records import BadRow
from mirror.receipts.plausibility import check_plausible
from mirror.values.claims import Claim
from mirror.values.runs import CaseTiming
from mirror.values.timing import TimingProfile
from mirror.verify.evidence import assess


@pytest.mark.parametrize(
    ("board", "moment", "profile"),
    [
        ("nvfp4_gemv", "2025-11-20", "events-4g"),
        ("nvfp4_gemm", "2025-11-30 15:00", "events-4g"),
        ("nvfp4_gemm", "2025-12-01", "batch-50-4g"),
        ("nvfp4_gemm", "2025-12-03", "batch-50"),
        ("nvfp4_group_gemm", "2026-01-24", "events-4g"),
        ("nvfp4_group_gemm", "2026-01-26", "batch-15"),
        ("fp8_quant", "2026-03-14 17:00", None),
        ("fp8_quant", "2026-03-14 18:00", "graph"),
        ("princeton_cross_entropy", "2026-04-05", None),
        ("amd-all2all", "2025-10-01", None),
    ],
)
def test_a_board_is_timed_as_it_was_on_the_day(board, moment, profile):
    assert timing_profile(board, datetime.fromisoformat(moment).replace(tzinfo=UTC)) == profile


def test_only_a_board_that_cannot_run_lacks_a_method():
    assert all((board.profile is None) == bool(board.obstacle) for board in BOARDS.values())


@pytest.mark.parametrize(("megabytes", "calls"), [(0, 50), (5, 50), (20, 12), (600, 1)])
def test_a_sized_batch_holds_a_fixed_amount_of_input(megabytes, calls):
    assert TimingProfile.BATCH_SIZED.method.calls_for(megabytes << 20) == calls


def timed(run, board, profile, reading):
    timing = CaseTiming("m: 1", 20e-6, (20e-6,), judge_seconds=reading, judge_samples=(reading,))
    facts = {"problem_version": "checkout-0", "seconds": 20e-6, "timings": (timing,)}
    return replace(run, board=board, profile=profile, **facts)


@pytest.mark.parametrize("board", ["nvfp4_gemv", "nvfp4_gemm", "eigh", "fp8_quant", "amd-mxfp4-mm"])
def test_a_run_from_before_a_board_had_its_method_confirms_nothing(h100_run, board):
    claim = Claim("NVIDIA H100", 20e-6, profile=timing_profile(board))
    old = timed(h100_run, board, TimingProfile.EVENTS_FLUSHED, 20e-6)
    assert "timed another way" in assess(old, [claim]).reason
    assert assess(replace(old, profile=claim.profile), [claim]).outcome == "reproduced"


def test_a_batchs_figure_alone_reproduces_nothing(h100_run):
    run = timed(h100_run, "nvfp4_gemm", TimingProfile.BATCH_50, 28e-6)
    assessment = assess(run, [Claim("NVIDIA H100", 20e-6, profile=run.profile)])
    assert assessment.outcome == "checked"
    assert "one call alone" in assessment.reason


def test_a_slow_batch_accuses_no_one(h100_run):
    run = timed(h100_run, "nvfp4_gemm", TimingProfile.BATCH_50, 20e-6)
    assessment = assess(run, [Claim("NVIDIA H100", 10e-6, profile=run.profile)])
    assert (assessment.outcome, "reuse their inputs" in assessment.reason) == ("checked", True)


@pytest.mark.parametrize("claimed", [10e-6, 20e-6])
def test_an_edited_board_neither_confirms_nor_contradicts_a_time(h100_run, claimed):
    run = timed(h100_run, "nvfp4_gemv", TimingProfile.EVENTS_4G, 20e-6)
    edited = replace(run, versions={"reference-kernels": "f83cb92-modified"})
    claims = [Claim("NVIDIA H100", claimed, profile=run.profile)]
    assert assess(run, claims).outcome in ("reproduced", "slower")
    assert assess(edited, claims).outcome == "checked"


def test_a_receipt_may_give_a_median_only_for_a_board_that_takes_one(h100_run):
    run = timed(h100_run, "princeton_cross_entropy", TimingProfile.EVENTS_MEDIAN, 20e-6)
    run = replace(run, timings=(replace(run.timings[0], samples=(19e-6, 20e-6, 90e-6)),))
    check_plausible(run, run.started)
    with pytest.raises(BadRow, match="but its samples give"):
        check_plausible(replace(run, profile=TimingProfile.EVENTS), run.started)


def test_an_older_stores_claims_get_the_profiles_that_an_import_gives(home, flat, tmp_path):
    days = (
        "2025-11-10T19:50",
        "2025-11-30",
        "2025-12-01",
        "2026-02-01",
        "2026-04-05",
        "2026-05-01",
    )
    # The first release knew the methods of the others.
    names = [
        name for name, board in BOARDS.items() if not board.module and board.profile != "host-clock"
    ]
    rows = [
        flat(number, problem_name=name, leaderboard_id=None, submission_time=day)
        for number, (name, day) in enumerate(product(names, days), start=1)
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def stored(script=""):
        with closing(sqlite3.connect(home / "mirror.db")) as database:
            database.executescript(script)
            return sorted(database.execute("SELECT submission_id, profile, cohort FROM claims"))

    with Mirror(home) as mirror:
        mirror.import_files(tmp_path / "rows.jsonl")
    imported = stored()
    assert len(imported) == len(rows)
    stored(
        "UPDATE claims SET profile = NULL, cohort = 1;"
        "DELETE FROM _sqlite_migrations WHERE name = 'm018_timing_profiles'"
    )
    with Mirror(home) as mirror:
        mirror.show(1)
    assert [row for row in stored() if row[1]] == [row for row in imported if row[1]]
