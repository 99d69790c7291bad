"""Source and problem in, run out. The judge never imports the submission."""

import secrets
import statistics
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

import torch

from mirror.kernels.contestant.arena import Layout
from mirror.kernels.contestant.memory import shares_gpu_memory
from mirror.kernels.judge.clock import JudgeClock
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
from mirror.kernels.judge.stop import Stop, Unsupported
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.problems.floor import case_floor
from mirror.kernels.problems.problem import Problem
from mirror.kernels.runner.machine import Runner
from mirror.kernels.runner.workspace import Workspace, open_workspace
from mirror.values.runs import CaseTiming, Result, Run
from mirror.values.timing import TimingProfile, clock_limit, format_seconds

_CPU_TIMEOUT = 90
# The board runs a submission once beforehand, for this long, to fill its compile cache.
_COMPILE_SECONDS = 120
_HELD_OUT_SECONDS = 60
_OWN_SECONDS_FOR_CASE = 300
# The board's flush hides about this much launch code from the events, but not from the judge.
_HIDDEN_BY_FLUSH = 100e-6
_NOTABLE_STALLS = 1.05


@dataclass(frozen=True)
class Job:
    problem: Problem
    source: bytes
    #: How to time the ranked cases. None runs the tests alone.
    profile: TimingProfile | None
    #: Cases to time in place of the ranked ones. They get fewer samples, and give no score.
    cases: tuple[Case, ...] = ()


class _ClockDisagrees(Stop):
    """A forged time, unless something else on the GPU held up the judge's batch."""


def run_not_made(runner: Runner, board: str, source: bytes | None, reason: str) -> Run:
    return Run.not_made(board, source, reason, runner.device.name, runner.sandbox.name)


def judge(runner: Runner, job: Job) -> Run:
    """Threads may call it at once for one runner, and then share its device by its lock.

    Another kernel can take the memory or the time that a test needs. So a kernel that fails
    while sharing the GPU is tried again alone, and only that second try counts.
    """
    with open_workspace(runner, job.problem, job.source) as workspace:
        trial = _Trial(workspace, job)
        run = trial.run(runner.lock.shared)
    if not trial.retry_alone:
        return run
    with open_workspace(runner, job.problem, job.source) as workspace:
        alone = judge_in(workspace, job)
    if alone.result is Result.RIGHT and run.result in (Result.WRONG, Result.SUSPECT):
        caveat = f"It was right alone, but {run.result} while sharing the device: {run.reason}."
        return replace(alone, caveats=(*alone.caveats, caveat))
    return alone


def judge_in(workspace: Workspace, job: Job) -> Run:
    """`workspace` must have been opened for this job. It may hold compiled code already."""
    return _Trial(workspace, job).run(workspace.runner.lock.alone)


class _Trial:
    """One kernel's way through the tests and the ranked cases, and what is learnt on it."""

    def __init__(self, workspace: Workspace, job: Job) -> None:
        self._workspace, self._runner, self._job = workspace, workspace.runner, job
        device = self._runner.device
        self.examiner = Examiner(job.problem, device)
        self.versions = {"driver": device.driver} if device.driver else {}
        self.timings: list[CaseTiming] = []
        self.confirmed = True
        self.retry_alone = False
        self._shared_gpu = self._lacked_resources = False

    def run(self, test_lock: Callable[[], AbstractContextManager[None]]) -> Run:
        job, lock = self._job, self._runner.lock
        run = run_not_made(self._runner, job.problem.board, job.source, "")
        try:
            self._test_and_time(test_lock)
            run = replace(run, result=Result.RIGHT, reason="every output was right")
            if self.timings and not job.cases:
                score = job.problem.score([timing.seconds for timing in self.timings])
                run = replace(run, seconds=score)
            run = replace(run, confirmed=self.confirmed and bool(self.timings))
        except Stop as stop:
            run = replace(run, result=stop.result, reason=stop.reason)
            if self._shared_gpu and isinstance(stop, _ClockDisagrees):
                reason = f"another process is using the GPU, which may be why {run.reason}"
                run = replace(run, result=Result.NOT_RUN, reason=reason)
            self.retry_alone = lock.shared_device and not isinstance(stop, Unsupported)
        except torch.OutOfMemoryError:
            run = replace(run, reason=f"the judge ran out of memory on {self._runner.device.name}")
            self.retry_alone = lock.shared_device
        except RuntimeError as error:
            # cuBLAS and cuDNN have errors of their own for a GPU that another kernel has filled.
            if test_lock == lock.alone or not lock.shared_device:
                raise
            run, self.retry_alone = replace(run, reason=str(error)), True
        return replace(
            run,
            problem_version=job.problem.version,
            versions=self.versions,
            caveats=self.examiner.caveats if run.result is Result.RIGHT else (),
            marks=self.examiner.marks,
            profile=job.profile,
            timings=tuple(self.timings),
            shared_gpu=self._shared_gpu,
        )

    def _test_and_time(self, test_lock: Callable[[], AbstractContextManager[None]]) -> None:
        profile, device, lock = self._job.profile, self._runner.device, self._runner.lock
        with ExitStack() as stack:
            # As on the board, the ranked cases get a process that no test case has tuned.
            tested, *timed = contestants = [
                stack.enter_context(closing(RemoteContestant(self._workspace)))
                for _ in range(2 if profile else 1)
            ]
            for contestant in contestants:
                contestant.ask("ready")
            with test_lock(), self._using(tested):
                self._test(tested)
            if self._lacked_resources and lock.shared_device:
                raise Stop(Result.NOT_RUN, "a held-out case lacked time or memory")
            if profile:
                with lock.alone():
                    self._shared_gpu = device.has_other_processes()
                    try:
                        with self._using(timed[0]):
                            self._time(timed[0], profile)
                    finally:
                        self._shared_gpu |= device.has_other_processes()

    @contextmanager
    def _using(self, contestant: RemoteContestant) -> Iterator[None]:
        """It first touches the GPU here, and is gone before the lock is released."""
        try:
            self.versions.update(contestant.ask("greet")["versions"])
            yield
        finally:
            contestant.close()
            self._runner.device.release_memory()

    def _time(self, contestant: RemoteContestant, profile: TimingProfile) -> None:
        problem = self._job.problem
        cases = self._job.cases or problem.ranked
        most = ENOUGH_SAMPLES if self._job.cases else MOST_SAMPLES
        layouts = [(case, layout_for(self.examiner, case)) for case in cases]
        contestant.allow(_OWN_SECONDS_FOR_CASE * len(cases))
        baselines = [self._baseline(contestant, *pair, profile, most) for pair in layouts]
        clocks = [self._clock(contestant, *pair) for pair in layouts]
        allowed = self._runner.timeout or problem.ranked_timeout
        contestant.load(allowed)
        for (case, layout), baseline, clock in zip(layouts, baselines, clocks, strict=True):
            if self._job.cases:
                contestant.allow(allowed)  # A report may have a hundred times the board's cases.
            samples = take_samples(contestant, self.examiner, case, layout, profile, most)
            self._record(case, samples, baseline)
            self._confirm(clock)

    def _baseline(
        self,
        contestant: RemoteContestant,
        case: Case,
        layout: Layout,
        profile: TimingProfile,
        most: int,
    ) -> float | None:
        """Timed and marked as the kernel will be, but before the kernel can slow it down."""
        if self._job.problem.baseline_name is None:
            return None
        contestant.ask("load-baseline")
        examiner = Examiner(self._job.problem, self._runner.device)
        try:
            samples = take_samples(contestant, examiner, case, layout, profile, most, is_ours=True)
        except Stop as stop:
            raise Stop(Result.NOT_RUN, f"the baseline failed: {stop.reason}") from stop
        return statistics.fmean(counted_times(samples))

    def _clock(self, contestant: RemoteContestant, case: Case, layout: Layout) -> JudgeClock | None:
        device = self._runner.device
        if device.is_gpu and not shares_gpu_memory(device.torch):
            return None
        return JudgeClock(contestant, self.examiner, case, layout)

    def _test(self, contestant: RemoteContestant) -> None:
        problem, on_gpu = self._job.problem, self._runner.device.is_gpu
        allowed = problem.test_timeout + _COMPILE_SECONDS if on_gpu else _CPU_TIMEOUT
        if not on_gpu and b"autocast" in self._job.source:
            caveat = "CUDA's autocast does nothing on the CPU, so it may be less exact on a GPU."
            self.examiner.note("autocast", caveat)
        contestant.load(self._runner.timeout or allowed)
        for case in problem.tests if on_gpu else problem.cpu_tests:
            run_test(contestant, self.examiner, case)
        self._hold_out(contestant)

    def _hold_out(self, contestant: RemoteContestant) -> None:
        """These come last in their process, since the board lets a kernel crash on them."""
        examiner = self.examiner
        contestant.allow(self._runner.timeout or _HELD_OUT_SECONDS)
        for case in examiner.problem.held_out(secrets.SystemRandom()):
            apart = Examiner(examiner.problem, examiner.device)
            try:
                run_test(contestant, apart, case)
                if examiner.marks.strict and apart.marks.strict is False:
                    raise Stop(Result.WRONG, "it passes the board's rule, but not our stricter one")
            except Stop as stop:
                if stop.result is Result.SUSPECT:
                    raise
                self._lacked_resources = stop.result is Result.TIMEOUT or "memory" in stop.reason
                where = f"in case ({describe_case(case)})"
                failure = f"{stop.reason.removesuffix(where).rstrip()} {where}"
                examiner.note("held-out", f"It fails a case that the board never runs: {failure}.")
                examiner.marks = replace(examiner.marks, held_out=False)
                return
            examiner.marks = replace(examiner.marks, held_out=True)

    def _record(self, case: Case, samples: list[Sample], baseline: float | None) -> None:
        times = tuple(sample.seconds for sample in samples)
        timing = CaseTiming(
            case=describe_case(case),
            seconds=statistics.fmean(counted_times(samples)),
            samples=times,
            stalls=find_stalls(samples),
            floor_seconds=case_floor(self._job.problem.board, case, self._runner.device.name),
            baseline_seconds=baseline,
        )
        self.timings.append(timing)
        if timing.seconds < timing.floor_seconds:
            raise Stop(
                Result.SUSPECT,
                f"the kernel's process gave {format_seconds(timing.seconds)}, but no right answer "
                f"is possible in under {format_seconds(timing.floor_seconds)}",
            )
        if (raw_mean := statistics.fmean(times)) > _NOTABLE_STALLS * timing.seconds:
            self.examiner.note(
                "stalls",
                f"The host was late to launch {len(timing.stalls)} of {len(times)} samples in case "
                f"({timing.case}). Counting those, its mean would be {format_seconds(raw_mean)}.",
            )

    def _confirm(self, clock: JudgeClock | None) -> None:
        """Set the newest timing against the judge's own clock."""
        if clock is None:
            self.confirmed = False
            return
        timing = self.timings[-1]
        reading = clock.read(timing.seconds)
        self.timings[-1] = replace(timing, judge_seconds=reading, handover_seconds=clock.handover)
        if reading <= clock_limit(timing.seconds):
            return
        dispute = (
            f"the judge's clock read {format_seconds(reading)} a call, "
            f"where the kernel's process gave {format_seconds(timing.seconds)}"
        )
        flushed = self._job.profile is TimingProfile.EVENTS_FLUSHED
        if reading > clock_limit(timing.seconds) + (_HIDDEN_BY_FLUSH if flushed else 0):
            raise _ClockDisagrees(Result.SUSPECT, dispute)
        self.confirmed = False
        self.examiner.note("clock", f"Slow launch code may explain why {dispute}.")
