"""Time a kernel on its ranked cases: as its board does, and then by the judge's own clock."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from mirror.kernels.contestant.arena import Layout
from mirror.kernels.contestant.memory import DriverError, shares_gpu_memory
from mirror.kernels.judge.clock import JudgeClock, Reading
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.remote import RemoteContestant
from mirror.kernels.judge.rounds import layout_for, run_test, take_samples
from mirror.kernels.judge.samples import (
    ENOUGH_SAMPLES,
    MOST_SAMPLES,
    Sample,
    counted_times,
    find_stalls,
)
from mirror.kernels.judge.stop import HarnessFailed, Stop
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.problems.floor import case_floor
from mirror.values.runs import CaseTiming, Result
from mirror.values.timing import TimingProfile, clock_limit, format_seconds

_OWN_SECONDS_FOR_CASE = 300
# The judge's clock reads this many calls over all the cases, and at least this many of each.
_CLOCK_CALLS, _CLOCK_CALLS_FOR_CASE = 32, 8
# The two clocks may hide different amounts of launch code, by up to about this much.
_LAUNCH_CODE = 100e-6
_NOTABLE_STALLS = 1.05
_CALLS_TO_EXCUSE = 8


class ClockDisagrees(Stop):
    """A forged time, unless something else on the GPU held up the judge's calls."""


class Timer:
    """For one kernel. What it has measured stays readable after a `Stop`."""

    def __init__(
        self,
        examiner: Examiner,
        profile: TimingProfile,
        cases: Sequence[Case],
        most_calls: int = MOST_SAMPLES,
        *,
        is_baseline: bool = False,
    ) -> None:
        """Without `cases`, it times the board's ranked ones, and takes more samples."""
        self._is_baseline = is_baseline
        self._examiner, self._problem, self._profile = examiner, examiner.problem, profile
        self._cases, self._is_ranked = cases or self._problem.ranked, not cases
        self._most_samples = most_calls if self._is_ranked else ENOUGH_SAMPLES
        self._clock_calls = min(_CLOCK_CALLS, most_calls // 2) if self._is_ranked else _CLOCK_CALLS
        self.timings: list[CaseTiming] = []

    @property
    def is_confirmed(self) -> bool:
        return all(
            timing.judge_seconds is not None and timing.judge_seconds <= clock_limit(timing.seconds)
            for timing in self.timings
        )

    def time(self, contestant: RemoteContestant, timeout: float) -> None:
        layouts = [(case, layout_for(self._examiner, case)) for case in self._cases]
        contestant.allow(_OWN_SECONDS_FOR_CASE * len(layouts))
        baselines = [self._baseline(contestant, *pair) for pair in layouts]
        clocks = [self._clock(contestant, *pair) for pair in layouts]
        clock_calls = max(self._clock_calls // len(layouts), _CLOCK_CALLS_FOR_CASE)
        contestant.load(timeout)
        for (case, layout), baseline, clock in zip(layouts, baselines, clocks, strict=True):
            if not self._is_ranked:
                contestant.allow(timeout)  # A report may have a hundred times the board's cases.
            samples = take_samples(
                contestant, self._examiner, case, layout, self._profile, self._most_samples
            )
            self._record(case, samples, baseline)
            if clock:
                marks = self._examiner.marks
                try:
                    if self._is_baseline:
                        reading = clock.read_for_median(clock_calls)
                    else:
                        reading = clock.read(clock_calls, self.timings[-1].seconds)
                except Stop as stop:
                    self._examiner.marks = marks
                    self._excuse(stop, contestant, case, layout)
                else:
                    self._record_reading(reading, clock)

    def _excuse(self, stop: Stop, contestant: RemoteContestant, case: Case, layout: Layout) -> None:
        """The clock overwrites old inputs, even if the kernel still holds them.

        The board does not, so a failure under the clock alone is no accusation.
        """
        if stop.result not in (Result.WRONG, Result.CRASHED) and type(stop) is not HarnessFailed:
            raise stop
        ways = ["reuses its inputs' memory"]
        if layout["host_size"]:
            ways.append("withholds the inputs on the host")
        if self._profile.method.hides_launch_code:
            ways.append("runs launch code before the inputs are written")
        failure = f"failed under the judge's clock, which {' and '.join(ways)}: {stop.reason}"
        try:
            run_test(contestant, self._examiner, case, _CALLS_TO_EXCUSE)
        except Stop as again:
            if again.result is Result.CRASHED or type(again) is HarnessFailed:
                raise Stop(Result.NOT_RUN, f"it passed ordinary calls, but {failure}") from stop
            raise
        self._examiner.note("no-clock", f"It is right in ordinary calls, but {failure}.")

    def _baseline(self, contestant: RemoteContestant, case: Case, layout: Layout) -> float | None:
        """Timed and checked as the kernel will be, but before the kernel can slow it down."""
        if self._problem.baseline_name is None:
            return None
        contestant.ask("load-baseline")
        examiner = Examiner(self._problem, self._examiner.device)
        try:
            samples = take_samples(
                contestant, examiner, case, layout, self._profile, self._most_samples, is_ours=True
            )
        except Stop as stop:
            raise Stop(Result.NOT_RUN, f"the baseline failed: {stop.reason}") from stop
        return statistics.fmean(counted_times(samples))

    def _clock(self, contestant: RemoteContestant, case: Case, layout: Layout) -> JudgeClock | None:
        device = self._examiner.device
        if device.is_gpu and not shares_gpu_memory(device.torch):
            return None
        try:
            return JudgeClock(contestant, self._examiner, case, layout, self._profile)
        except DriverError as error:
            self._examiner.note("no-clock", f"The judge's clock cannot run here: {error}.")
            return None

    def _record(self, case: Case, samples: list[Sample], baseline: float | None) -> None:
        times = tuple(sample.seconds for sample in samples)
        timing = CaseTiming(
            case=describe_case(case),
            seconds=self._profile.method.figure(counted_times(samples)),
            samples=times,
            stalls=find_stalls(samples),
            floor_seconds=case_floor(self._problem.board, case, self._examiner.device.name),
            baseline_seconds=baseline,
            launch_seconds=statistics.median(sample.launch_seconds for sample in samples),
        )
        self.timings.append(timing)
        if timing.seconds < timing.floor_seconds:
            raise Stop(
                Result.SUSPECT,
                f"the kernel's process gave {format_seconds(timing.seconds)}, but no right answer "
                f"is possible in under {format_seconds(timing.floor_seconds)}",
            )
        if (raw_mean := self._profile.method.figure(times)) > _NOTABLE_STALLS * timing.seconds:
            self._examiner.note(
                "stalls",
                f"The host was late to launch {len(timing.stalls)} of {len(times)} samples in case "
                f"({timing.case}). Counting those, its mean would be {format_seconds(raw_mean)}.",
            )

    def _record_reading(self, reading: Reading, clock: JudgeClock) -> None:
        """Add it to the newest timing. Accuse only over a gap that nothing of ours explains."""
        timing = self.timings[-1] = replace(
            self.timings[-1],
            judge_seconds=reading.mean,
            judge_samples=reading.samples,
            handover_seconds=clock.handover,
            judge_is_tight=clock.is_calibrated and not reading.includes_copy,
        )
        method = self._profile.method
        # A batch overlaps its calls, and the judge's clock may count launch code that was hidden.
        is_alike = method.calls == 1 and not method.hides_launch_code
        if is_alike and reading.least > clock_limit(timing.seconds) + _LAUNCH_CODE:
            raise ClockDisagrees(
                Result.SUSPECT,
                f"the judge's clock read {format_seconds(reading.mean)} a call, "
                f"where the kernel's process gave {format_seconds(timing.seconds)}",
            )
        if reading.includes_copy:
            self._examiner.note(
                "copy",
                "The judge's time includes a copy of the result, which could not be read in place.",
            )
        if not clock.is_calibrated:
            self._examiner.note(
                "handover",
                "The judge's time includes its own steps, which were too unsteady to subtract.",
            )
