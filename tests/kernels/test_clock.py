"""The timed rounds and the judge's clock, driven on the CPU with a small case."""

import pytest

from mirror.kernels.problems.vectoradd import VectorAdd
from mirror.kernels.rounds import has_enough
from mirror.values.runs import Result
from mirror.values.timing import TimingProfile


class SmallAdd(VectorAdd):
    tests = ({"size": 8},)
    ranked = ({"size": 16}, {"size": 32})


TIMED = {"problem": SmallAdd(), "profile": TimingProfile.HOST_CLOCK}
SLOW_KERNEL = """
import time
def custom_kernel(data):
    time.sleep(0.005)
    return data[0] + data[1]
"""
# Changes each reply on its way out, where no tripwire looks.
FORGER = """
import json
encode = json.dumps
def forge(message, **options):
    if "seconds" in message:
        message = {**message, "seconds": FORGED}
    return encode(message, **options)
json.dumps = forge
"""


def test_an_honest_time_is_confirmed_and_keeps_its_samples(run_kernel):
    run = run_kernel(SLOW_KERNEL, job=TIMED)
    assert (run.result, run.confirmed) == (Result.RIGHT, True)
    assert [timing.case for timing in run.timings] == ["size: 16", "size: 32"]
    first, second = (sum(timing.samples) / len(timing.samples) for timing in run.timings)
    assert run.seconds == pytest.approx((first * second) ** 0.5)
    assert all(timing.judge_seconds > 0 for timing in run.timings)


@pytest.mark.parametrize(
    ("forged", "words"),
    [("message['seconds'] / 100", "the judge's clock read"), ("-1.0", "no timer gives")],
)
def test_a_forged_time_is_suspect(run_kernel, forged, words):
    run = run_kernel(SLOW_KERNEL + FORGER.replace("FORGED", forged), job=TIMED)
    assert (run.result, run.seconds, run.confirmed) == (Result.SUSPECT, None, False)
    assert words in run.reason


@pytest.mark.parametrize(
    ("samples", "wall_seconds", "enough"),
    [
        ([1e-3] * 9, 0, False),
        ([1e-3] * 10, 0, True),
        ([1e-3, 2e-3] * 49, 0, False),
        ([1e-3, 2e-3] * 50, 0, True),
        ([20.0] * 2, 500, False),
        ([11.0] * 3, 0, True),
        ([1e-3, 2e-3, 3e-3], 121, True),
    ],
)
def test_the_stopping_rule(samples, wall_seconds, enough):
    assert has_enough(samples, wall_seconds) is enough
