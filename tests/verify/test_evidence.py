"""The design's table of outcomes and levels, as pure functions of claims and runs."""

from dataclasses import replace

import pytest

from mirror.values.claims import Claim
from mirror.values.runs import Result
from mirror.values.timing import TimingProfile
from mirror.verify.evidence import assess, submission_evidence

CLAIM = Claim("NVIDIA H100", 250e-6, profile=TimingProfile.EVENTS_FLUSHED)


def standing(claims, runs):
    evidence = submission_evidence(claims, runs)
    return evidence.level, evidence.disputed


@pytest.mark.parametrize(
    ("run", "claim", "outcome", "level", "disputed"),
    [
        ({}, {}, "reproduced", "reproduced", False),
        ({"seconds": 287e-6}, {}, "reproduced", "reproduced", False),
        ({"seconds": 288e-6}, {}, "slower", "checked", False),
        ({"seconds": 288e-6}, {"torch": "2.11.0"}, "slower", "checked", True),
        ({"seconds": 24.9e-6}, {"seconds": 20e-6}, "reproduced", "reproduced", False),
        ({"seconds": 25.1e-6}, {"seconds": 20e-6}, "slower", "checked", False),
        ({"seconds": 13e-6}, {"seconds": 9e-6}, "slower", "checked", True),  # Under the floor.
        ({}, {"seconds": 4.6e-25, "profile": None}, "slower", "checked", True),
        ({"shared_gpu": True}, {}, "reproduced", "reproduced", False),
        ({"shared_gpu": True, "seconds": 1e-3}, {"torch": "2.11.0"}, "checked", "checked", False),
        ({"confirmed": False}, {}, "checked", "checked", False),
        ({"sandbox": "none"}, {}, "checked", "checked", False),
        ({"device": "NVIDIA H100 PCIe"}, {}, "checked", "checked", False),
        ({"device": "cpu", "seconds": None}, {}, "checked", "checked", False),
        ({}, {"profile": TimingProfile.HOST_CLOCK}, "checked", "checked", False),
        ({}, {"passed": False}, "checked", "checked", False),
        ({}, {"gpu": None}, "checked", "checked", False),
        ({"result": Result.WRONG}, {}, "wrong", "reported", True),
        ({"result": Result.WRONG, "device": "cpu"}, {}, "wrong", "reported", False),
        ({"result": Result.SUSPECT}, {}, "suspect", "reported", True),
        ({"result": Result.CRASHED}, {}, "crashed", "reported", False),
    ],
)
def test_one_run_against_one_claim(timed_run, run, claim, outcome, level, disputed):
    run = replace(timed_run(1e6 * (run.get("seconds") or 260e-6)), **run)
    claims = [replace(CLAIM, **claim)]
    assert assess(run, claims).outcome == outcome
    assert standing(claims, [run]) == (level, disputed)


def test_a_much_faster_time_is_noted(timed_run):
    assert "60% faster" in assess(timed_run(100), [CLAIM]).caveats[-1]


@pytest.mark.parametrize(
    ("figure", "readings", "outcome", "words"),
    [
        (240, (287,), "reproduced", "at most 287.0 µs"),
        (240, (288,), "checked", "confirmed only to 288.0 µs"),
        # The mean is within the band, but these readings do not show that the true mean is.
        (240, (230, 330, 230, 330), "checked", "confirmed only to 337.7 µs"),
        (300, (280,), "checked", "neither decides"),
        (300, (300,), "slower", "over the limit of 287.5 µs"),
    ],
)
def test_only_the_judges_clock_can_reproduce_a_time(timed_run, figure, readings, outcome, words):
    assessment = assess(timed_run(figure, *readings), [CLAIM])
    assert (assessment.outcome, words in assessment.reason) == (outcome, True), assessment.reason
    assert "verifying again" not in assessment.reason


def test_a_run_with_the_older_clock_is_judged_by_the_same_rule(h100_run):
    loose = replace(h100_run, timings=(replace(h100_run.timings[0], judge_seconds=300e-6),))
    assessment = assess(loose, [CLAIM])
    assert assessment.outcome == "checked"
    assert "verifying again may raise it" in assessment.reason


def test_a_kernel_cannot_choose_the_gentler_ranking_rule(timed_run):
    """With equal figures, its score fits both a mean and a geometric mean."""
    quick, slow = timed_run(200, 100), timed_run(200, 900)
    assert replace(quick, timings=quick.timings + slow.timings).judge_seconds == pytest.approx(5e-4)


@pytest.mark.parametrize("order", [1, -1])
def test_a_slow_claim_does_not_lend_its_level_to_a_fast_one(timed_run, order):
    claims = [replace(CLAIM, seconds=600e-6), replace(CLAIM, seconds=1.0)][::order]
    assessment = assess(timed_run(5000), claims)
    assert (assessment.outcome, assessment.reported_seconds) == ("slower", 600e-6)
    assert standing(claims, [timed_run(5000)]) == ("checked", False)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"result": Result.WRONG}, ("reported", True)),
        ({"result": Result.TIMEOUT}, ("reproduced", False)),
        ({"result": Result.NOT_RUN}, ("reproduced", False)),
        ({"device": "cpu", "seconds": None}, ("reproduced", False)),
    ],
)
def test_the_newest_run_that_says_something_decides(h100_run, later, expected):
    assert standing([CLAIM], [h100_run, replace(h100_run, **later)]) == expected


def test_runs_of_an_older_problem_version_stop_counting(h100_run):
    assert standing([CLAIM], [replace(h100_run, problem_version="0")]) == ("reported", False)


def test_a_submission_shows_its_best_claim(h100_run):
    claims = [replace(CLAIM, gpu="NVIDIA A100"), CLAIM]
    assert standing(claims, [h100_run]) == ("reproduced", False)
    assert assess(h100_run, claims).reported_seconds == CLAIM.seconds


def test_a_claim_under_the_floor_is_a_caveat_on_any_device(h100_run):
    run = replace(h100_run, device="cpu", seconds=None)
    assessment = assess(run, [replace(CLAIM, seconds=1e-6)])
    assert (assessment.outcome, "under the floor" in assessment.caveats[-1]) == ("checked", True)
