"""Why a measured speed-up may be further from the true one than its error says."""

from mirror.values.runs import CaseTiming, Run
from mirror.values.timing import clock_limit, format_seconds, measured_seconds
from mirror.verify.hosts import launch_bound_baselines
from mirror.verify.speedups import speedups


def speedup_caveats(run: Run) -> tuple[str, ...]:
    if not speedups(run):
        return ()
    caveats = []
    if names := launch_bound_baselines(run):
        caveats.append(
            f"The host spent most of the baseline's time ({', '.join(names)}) in its code, "
            "so the speed-up may depend on the host's processor."
        )
    # One case is enough to name, and a problem may have a hundred.
    caveats += [reason for timing in run.timings if (reason := _why_too_low(timing))][:1]
    return tuple(caveats)


def _why_too_low(timing: CaseTiming) -> str | None:
    reading, case = timing.judge_seconds or 0, f"in case ({timing.case})"
    if reading > clock_limit(timing.seconds):
        return (
            f"The speed-up rests on the judge's clock, which read {format_seconds(reading)} "
            f"{case}. It would be higher by the {format_seconds(timing.seconds)} that the "
            "solution's process gave, which the judge could not confirm."
        )
    quickest = min(timing.judge_samples, default=reading)
    if (counted := measured_seconds(timing.seconds, reading)) > clock_limit(quickest):
        return (
            f"The speed-up rests on a mean of {format_seconds(counted)} {case}, but its quickest "
            f"call took {format_seconds(quickest)} by the judge's clock. A quieter or faster host "
            "may give a higher one."
        )
    return None
