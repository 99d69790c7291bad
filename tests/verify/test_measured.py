"""Our own times and failed runs, wherever a submission is listed."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from starlette.testclient import TestClient

from mirror import Selection
from mirror.db.store import Store
from mirror.values.runs import Result
from mirror.web.app import create_app


def name(number):
    return f"kernelbot-matmul-v2-{number}"


@pytest.fixture
def add_run(home):
    def add(number, run):
        with Store.writing(home) as store:
            digest = store.submissions.get(name(number)).source.digest
            store.add_shared_run([name(number)], replace(run, content_digest=digest))

    return add


@pytest.fixture
def board(load, flat, add_run, timed_run):
    """Number 1 leads by its claim and by its own figure, but not by the judge's clock."""
    claims = {1: 198, 2: 210, 3: 211, 4: 230, 5: 240}
    load(*(flat(number, score=claim / 1e6) for number, claim in claims.items()), analyze=False)
    add_run(1, timed_run(198, 219))
    add_run(2, timed_run(210, 208, 212))
    add_run(3, timed_run(211, 211))
    add_run(4, timed_run(200, 200))


def test_our_ranking_is_by_the_judges_clock_and_has_ties(mirror, board):
    rows = list(mirror.submissions(Selection(sort="measured")))
    assert [(row.id, row.measured_rank, row.measured_tie) for row in rows] == [
        (name(4), 1, False),
        (name(2), 2, True),
        (name(3), 2, True),
        (name(1), 4, False),
        (name(5), None, False),
    ]
    ours = mirror.show(3).measurements[-1]
    assert (ours.origin, ours.rank, ours.of, ours.is_tied) == ("measured", 2, 4, True)


def test_a_rank_is_the_same_from_the_cache_and_with_a_run_that_it_lacks(
    mirror, board, add_run, timed_run
):
    def places():
        ours = (mirror.show(number).measurements[-1] for number in (1, 2, 3, 4))
        return [(time.rank, time.of, time.is_tied) for time in ours]

    mirror.analyze()
    assert places() == [(4, 4, False), (2, 4, True), (2, 4, True), (1, 4, False)]
    add_run(5, timed_run(200, 200))
    add_run(2, timed_run(300, 300))
    for _ in range(2):
        assert places() == [(4, 5, False), (5, 5, False), (3, 5, False), (1, 5, True)]
        mirror.analyze()


def test_our_time_stands_beside_the_reported_one(cli, board):
    leader = json.loads(cli("list", "--sort", "time", "--format", "json").stdout)[0]
    assert (leader["seconds"], leader["measured_seconds"]) == pytest.approx((198e-6, 219e-6))
    assert "198.0 µs  219.0 µs" in cli("list", "--sort", "time").stdout
    assert "2 of 4 (tie)" in cli("list", "--sort", "measured").stdout


def test_times_from_two_devices_are_ranked_apart(mirror, board, add_run, timed_run):
    add_run(5, timed_run(100, device="NVIDIA B200"))
    rows = list(mirror.submissions(Selection(sort="measured")))
    assert (rows[0].id, rows[0].measured_of, rows[0].seconds) == (name(5), 1, None)
    assert [row.measured_of for row in rows[1:]] == [4] * 4
    on_h100 = list(mirror.submissions(Selection(sort="measured", gpu="H100")))
    assert (on_h100[-1].id, on_h100[-1].measured_seconds) == (name(5), None)


def test_a_later_wrong_run_takes_a_submission_out_of_our_ranking(mirror, board, add_run, h100_run):
    later = h100_run.started + timedelta(days=1)
    add_run(4, replace(h100_run, result=Result.WRONG, seconds=None, started=later))
    rows = {row.id: row for row in mirror.submissions(Selection(sort="measured"))}
    assert (rows[name(4)].measured_seconds, rows[name(2)].measured_rank) == (None, 1)


def test_a_wrong_run_on_another_device_shows_until_a_right_one_there(
    mirror, home, cli, board, add_run, h100_run
):
    on_cpu = replace(h100_run, device="cpu", seconds=None, timings=(), profile=None)
    add_run(5, replace(on_cpu, result=Result.WRONG))
    for command in (["list"], ["list", "--sort", "time"], ["show", 5]):
        assert "reported, wrong on cpu" in cli(*command).stdout
    site = TestClient(create_app(home), base_url="http://localhost")
    for page in ("/boards/matmul_v2", "/search?board=matmul_v2", "/search?sort=measured"):
        text = site.get(page).text
        assert 'title="wrong on cpu"' in text
        assert "ours 219.0 µs" in text
    add_run(5, replace(on_cpu, started=h100_run.started + timedelta(days=1)))
    assert mirror.show(5).failures == ()


def test_each_time_is_shown_with_the_level_of_its_own_claim(mirror, load, flat, add_run, timed_run):
    load(flat(score=600e-6), flat(score=1.0), analyze=False)
    add_run(1, timed_run(5000))
    [row], report = mirror.submissions(), mirror.show(1)
    assert (row.seconds, row.evidence, report.evidence) == (600e-6, "checked", "checked")
    levels = {time.seconds: time.evidence for time in report.measurements if time.evidence}
    assert levels == {600e-6: "checked", 1.0: "reproduced"}


@pytest.mark.parametrize(
    ("changes", "ours"),
    [
        ({"judge_seconds": 100e-6, "judge_samples": (100e-6,)}, 200e-6),
        ({"judge_seconds": 210e-6, "judge_samples": (), "judge_is_tight": False}, 210e-6),
        ({"judge_seconds": 330e-6, "judge_samples": (), "judge_is_tight": False}, None),
        ({"judge_seconds": None, "judge_samples": ()}, None),
    ],
)
def test_our_time_is_never_the_kernels_word_alone(mirror, board, add_run, timed_run, changes, ours):
    run = timed_run(200)
    add_run(5, replace(run, timings=(replace(run.timings[0], **changes),)))
    assert list(mirror.submissions())[-1].measured_seconds == pytest.approx(ours)
