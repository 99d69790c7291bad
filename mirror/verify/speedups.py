"""Speed-ups over a baseline: ours, the claimed ones, and KernelBench's figures for many."""

import math
import statistics
from collections.abc import Iterable, Sequence

from mirror.results import GradingSummary, Scores, Speedup, Verification
from mirror.values.evidence import RIGHT_OUTCOMES, Outcome
from mirror.values.references import VERSION_PREFIX
from mirror.values.runs import CPU, NO_SANDBOX, CaseTiming, Result, Run
from mirror.values.timing import measured_seconds, relative_error

THRESHOLDS = (0, 0.5, 0.8, 1, 1.5, 2)
# Two processes that run the same code differ by this much, however steady each one's samples are.
LEAST_ERROR, _LEAST_ERROR_SECONDS = 0.03, 3e-6


def is_graded(run: Run) -> bool:
    return (run.problem_version or "").startswith(VERSION_PREFIX)


def speedups(run: Run) -> tuple[Speedup, ...]:
    """None rests on the solution's own figure alone, which it could forge."""
    timings = run.timings
    names = {tuple(baseline.name for baseline in timing.baselines) for timing in timings}
    is_held = all(timing.judge_seconds for timing in timings) and run.sandbox != NO_SANDBOX
    if run.result is not Result.RIGHT or len(names) != 1 or not is_held:
        return ()
    return tuple(
        Speedup(
            name,
            statistics.geometric_mean(timing.baselines[place].seconds for timing in timings),
            statistics.geometric_mean(case_speedup(timing, place) for timing in timings),
            statistics.fmean(_error(timing, place) for timing in timings),
        )
        for place, name in enumerate(names.pop())
    )


def case_speedup(timing: CaseTiming, place: int) -> float:
    return timing.baselines[place].seconds / measured_seconds(timing.seconds, timing.judge_seconds)


def _error(timing: CaseTiming, place: int) -> float:
    baseline = timing.baselines[place]
    # The judge's clock may have added less to the solution. Only the solution's own figure would
    # tell, and that could be forged.
    added_by_clock = max(baseline.seconds / baseline.figure - 1, 0)
    noise = math.hypot(relative_error(timing.judge_samples), baseline.error, added_by_clock)
    return max(noise, LEAST_ERROR, _LEAST_ERROR_SECONDS / baseline.seconds)


def summarize(results: Iterable[Verification]) -> GradingSummary | None:
    """KernelBench's figures for the results that have a `problem`. None if none of them ran."""
    graded = [result for result in results if result.problem]
    if not (ran := [result for result in graded if result.outcome is not Outcome.NOT_RUN]):
        return None
    claims = [(result.reported_speedup, 0.0) for result in ran if result.reported_speedup]
    sound = [result for result in ran if not result.degenerate]
    # A CPU gives no times, and a share of 0 would say that nothing was fast.
    thresholds = THRESHOLDS[: 1 if all(result.device == CPU for result in ran) else None]
    return GradingSummary(
        claimed=_scores(claims, THRESHOLDS) if claims else None,
        measured=_scores([_measured(result) for result in ran], thresholds),
        strict=_scores([_measured(one) if _is_own(one) else None for one in sound], thresholds),
        not_run=len(graded) - len(ran),
    )


def _measured(result: Verification) -> tuple[float, float] | None:
    """The speed-up and its error. It is NaN for a right solution with none."""
    if result.outcome not in RIGHT_OUTCOMES:
        return None
    return next(((one.ratio, one.error) for one in result.speedups), (math.nan, 0))


def _is_own(result: Verification) -> bool:
    """A solution can keep its work from being counted, so that earns it nothing."""
    return bool(result.work and result.work.is_own) and result.marks.held_out is not False


def _scores(ratios: Sequence[tuple[float, float] | None], thresholds: Sequence[float]) -> Scores:
    """A speed-up is over p only by more than its noise, so unchanged code is never over 1."""
    right = list(filter(None, ratios))
    fast_p = {
        p: sum(not p or ratio / (1 + error) > p for ratio, error in right) / max(len(ratios), 1)
        for p in thresholds
    }
    timed = [ratio for ratio, _ in right if not math.isnan(ratio)]
    return Scores(len(ratios), fast_p, statistics.geometric_mean(timed) if timed else None)
