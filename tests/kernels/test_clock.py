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
def timed(patient_clock):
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


def test_a_few_slow_calls_under_the_judges_clock_count_but_accuse_no_one(run_kernel, timed):
    busy_host = """
import sys
steady, calls = custom_kernel, []
def custom_kernel(data):
    if "gate" in sys._getframe(1).f_locals:
        calls.append(None)
        time.sleep(0.05 * (len(calls) % 4 == 0))
    return steady(data)
"""
    run = run_kernel(SLOW_KERNEL + busy_host, job=timed)
    assert run.result is Result.RIGHT
    assert run.judge_bound > run.judge_seconds > 0.01


def test_a_reading_that_a_busy_spell_spoiled_is_taken_again_in_full(run_kernel, timed):
    busy_spell = """
import sys
steady, calls = custom_kernel, []
def custom_kernel(data):
    if "gate" in sys._getframe(1).f_locals:
        calls.append(None)
        time.sleep(0.4 * (len(calls) == 8))
    elif not calls:
        time.sleep(0.006)  # So that the figure has room for a CPU's noise.
    return steady(data)
"""
    timed["problem"].ranked = ({"size": 16}, {"size": 17}, {"size": 18}, {"size": 19})
    spoiled = run_kernel(SLOW_KERNEL + busy_spell, job=timed).timings[0]
    assert len(spoiled.judge_samples) == 32
    assert max(spoiled.judge_samples) < 0.4


def test_a_result_that_is_finished_after_the_clock_stopped_is_suspect(run_kernel, timed):
    stops_the_clock = """
import sys
from mirror.kernels.contestant.gate import Flag
steady = custom_kernel
def custom_kernel(data):
    if gate := sys._getframe(1).f_locals.get("gate"):
        gate.set(Flag.DONE)
        gate.wait(Flag.STOPPED)
    return steady(data)
"""
    run = run_kernel(SLOW_KERNEL + stops_the_clock, job=timed)
    assert (run.result, run.reason) == (
        "suspect",
        "a result changed after the judge's clock stopped",
    )


def test_a_shortened_figure_does_not_move_the_judges_reading(run_kernel, timed):
    forger = """
import json
encode = json.dumps
json.dumps = lambda reply: encode(reply | {"seconds": 0.0015} if "seconds" in reply else reply)
"""
    run = run_kernel(SLOW_KERNEL + forger, job=timed)
    assert run.seconds == pytest.approx(0.0015)
    assert all(min(timing.judge_samples) > 0.0019 for timing in run.timings)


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


def test_a_kernel_that_idles_under_the_judges_clock_gets_no_reading(run_kernel, timed):
    idler = """
import sys
def custom_kernel(data):
    return data[2] if "gate" in sys._getframe(1).f_locals else data[0] + data[1]
"""
    run = run_kernel(idler, job=timed)
    assert (run.result, run.confirmed, run.judge_seconds) == (Result.RIGHT, False, None)
    assert run.marks.board_rule
    assert "failed under the judge's clock" in " ".join(run.caveats)


def test_a_rehearsal_never_gets_inputs_that_were_not_written(run_kernel, timed):
    divides_by_its_input = """
def custom_kernel(data):
    assert data[0].any()
    return data[0] + data[1]
"""
    run = run_kernel(divides_by_its_input, job=timed)
    assert run.judge_seconds is not None, run.caveats


def test_a_kernel_that_holds_nothing_sees_two_addresses_for_each_case(run_kernel, timed):
    """One that replays a CUDA graph for each address would otherwise capture on every call."""
    counts_addresses = """
import sys
seen = {}
def custom_kernel(data):
    if "gate" in sys._getframe(1).f_locals:
        seen.setdefault(data[0].shape, set()).add(data[0].data_ptr())
        print(len(seen[data[0].shape]))
    return data[0] + data[1]
"""
    assert set(run_kernel(counts_addresses, job=timed).output.split()) == {"1", "2"}
