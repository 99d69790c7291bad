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
def test_one_run_against_one_claim(h100_run, run, claim, outcome, level, disputed):
    run, claims = replace(h100_run, **run), [replace(CLAIM, **claim)]
    assert assess(run, claims).outcome == outcome
    assert standing(claims, [run]) == (level, disputed)


def test_a_much_faster_time_is_noted(h100_run):
    assert "60% faster" in assess(replace(h100_run, seconds=100e-6), [CLAIM]).caveats[-1]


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
