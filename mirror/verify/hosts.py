"""How a speed-up would differ on another host, whose processor runs launch code at another rate."""

import statistics

from mirror.values.runs import BaselineTiming, Run

# KernelBench's timer differed by this much between two hosts with the same model of GPU.
_SPREAD = 3.3
_BOUND_SHARE = 0.8
# Bytes a second, a little over an H200's.
_FLUSH_SPEED = 5e12


def launch_bound_baselines(run: Run) -> list[str]:
    """Those in which, for any case, the GPU may mostly have waited for the host."""
    baselines = (baseline for timing in run.timings for baseline in timing.baselines)
    return list(dict.fromkeys(one.name for one in baselines if _is_launch_bound(run, one)))


def baseline_on_slow_host(run: Run, name: str) -> float:
    return statistics.geometric_mean(
        max(baseline.seconds, _SPREAD * baseline.launch_seconds - _hidden_seconds(run))
        for baseline in _cases_of(run, name)
    )


def baseline_on_fast_host(run: Run, name: str) -> float:
    """Or in a corpus's own timer, whose loop runs launch code faster than our single calls may."""
    return statistics.geometric_mean(
        baseline.seconds / (_SPREAD if _is_launch_bound(run, baseline) else 1)
        for baseline in _cases_of(run, name)
    )


def solution_on_fast_host(run: Run) -> float:
    """A solution reports its own launch time, so this may excuse it and must never credit it."""
    times = []
    for timing in run.timings:
        seconds = min(timing.seconds, timing.judge_seconds or timing.seconds)
        exposed = max(timing.launch_seconds - _hidden_seconds(run), 0)
        saved = min(exposed, timing.launch_seconds * (1 - 1 / _SPREAD))
        times.append(max(seconds - saved, seconds / _SPREAD))
    return statistics.geometric_mean(times)


def _cases_of(run: Run, name: str) -> list[BaselineTiming]:
    return [one for timing in run.timings for one in timing.baselines if one.name == name]


def _is_launch_bound(run: Run, baseline: BaselineTiming) -> bool:
    return baseline.launch_seconds > max(_BOUND_SHARE * baseline.figure, _hidden_seconds(run))


def _hidden_seconds(run: Run) -> float:
    """The cache flush before a call hides launch code for as long as it lasts."""
    return run.profile.method.flush_bytes / _FLUSH_SPEED if run.profile else 0
