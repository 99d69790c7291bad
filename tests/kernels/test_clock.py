"""The timed rounds and the judge's clock, driven on the CPU with small cases."""

import statistics

import pytest

from mirror.kernels.judge.samples import Sample, find_stalls, has_enough
from mirror.kernels.problems import load_problem
from mirror.values.runs import Result
from mirror.values.timing import TimingProfile

SLOW_KERNEL = """
import time
def custom_kernel(data):
    time.sleep(0.002)
    return data[0] + data[1]
"""


@pytest.fixture
def timed():
    problem = load_problem("vectoradd_v2")
    problem.tests, problem.ranked = ({"size": 8},), ({"size": 16}, {"size": 32})
    return {"problem": problem, "profile": TimingProfile.HOST_CLOCK}


def test_an_honest_time_is_confirmed_and_keeps_its_samples(run_kernel, timed):
    run = run_kernel(SLOW_KERNEL, job=timed)
    assert (run.result, run.confirmed) == (Result.RIGHT, True)
    assert [timing.case for timing in run.timings] == ["size: 16", "size: 32"]
    first, second = (
        statistics.fmean(
            time for place, time in enumerate(timing.samples) if place not in timing.stalls
        )
        for timing in run.timings
    )
    assert run.seconds == pytest.approx((first * second) ** 0.5)
    assert run.clock_ratio == max(timing.judge_seconds / timing.seconds for timing in run.timings)


def test_a_run_of_slow_batches_accuses_no_one(run_kernel, timed):
    busy_host = """
import sys
steady, batches = custom_kernel, []
def custom_kernel(data):
    caller = sys._getframe(1)
    if caller.f_code.co_name == "call_each" and caller not in batches and len(batches) < 4:
        batches.append(caller)
        time.sleep(0.05)
    return steady(data)
"""
    run = run_kernel(SLOW_KERNEL + busy_host, job=timed)
    assert (run.result, run.confirmed) == (Result.RIGHT, True)


@pytest.mark.parametrize("forged", ["-1.0", "float('nan')", "'fast'"])
def test_a_time_that_no_timer_gives_is_suspect(run_kernel, timed, forged):
    forger = f"import json; json.dumps = lambda m, f=json.dumps: f(m | dict(seconds={forged}))"
    run = run_kernel(SLOW_KERNEL + forger, job=timed)
    assert (run.result, run.seconds, run.confirmed) == (Result.SUSPECT, None, False)
    assert "no timer gives" in run.reason


def test_only_a_sample_that_the_host_held_up_is_a_stall():
    usual = [Sample(250e-6, 60e-6)] * 7
    late_host, slow_gpu = Sample(600e-6, 430e-6), Sample(600e-6, 60e-6)
    harmless = Sample(250e-6, 85e-6)
    assert find_stalls([late_host, slow_gpu, harmless, *usual]) == (0,)
    assert find_stalls([late_host] * 7 + usual[:6]) == ()


@pytest.mark.parametrize(
    ("times", "wall_seconds", "enough"),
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
def test_the_stopping_rule(times, wall_seconds, enough):
    assert has_enough([Sample(time, 1e-5) for time in times], wall_seconds) is enough
