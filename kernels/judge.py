"""Source and problem in, run out. The judge never imports the submission."""

import hashlib
import statistics
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import torch

from mirror.kernels.clock import JudgeClock, clock_limit
from mirror.kernels.contestant.arena import Layout
from mirror.kernels.contestant.memory import shares_gpu_memory
from mirror.kernels.examiner import Examiner
from mirror.kernels.failures import Stop
from mirror.kernels.problems import VERSIONS
from mirror.kernels.problems.problem import Case, Problem, describe_case
from mirror.kernels.remote import RemoteContestant
from mirror.kernels.rounds import layout_for, run_test, take_samples
from mirror.kernels.runner import Runner
from mirror.kernels.workspace import open_workspace
from mirror.values.runs import CaseTiming, Result, Run
from mirror.values.timing import TimingProfile, format_seconds

_CPU_TIMEOUT = 90
# The board's flush hides about this much launch code from the events, but not from the judge.
_HIDDEN_BY_FLUSH = 100e-6


@dataclass(frozen=True)
class Job:
    board: str
    problem: Problem
    source: bytes
    #: How to time the ranked cases. None runs the tests alone.
    profile: TimingProfile | None


def run_not_made(runner: Runner, board: str, source: bytes | None, reason: str) -> Run:
    return Run(
        result=Result.NOT_RUN,
        reason=reason,
        started=datetime.now(UTC),
        content_digest=None if source is None else f"sha256:{hashlib.sha256(source).hexdigest()}",
        board=board,
        problem_version=VERSIONS.get(board),
        device=runner.device.name,
        sandbox=runner.sandbox.name,
        versions={},
    )


def judge(runner: Runner, job: Job) -> Run:
    run = run_not_made(runner, job.board, job.source, "")
    trial = _Trial(runner, job)
    try:
        trial.hold()
        run = replace(run, result=Result.RIGHT, reason="every output was right")
        if trial.timings:
            means = [statistics.fmean(timing.samples) for timing in trial.timings]
            run = replace(run, seconds=statistics.geometric_mean(means), confirmed=trial.confirmed)
    except Stop as stop:
        run = replace(run, result=stop.result, reason=stop.reason)
    except torch.OutOfMemoryError:
        run = replace(run, reason=f"the judge ran out of memory on {runner.device.name}")
    if runner.device.is_gpu:
        torch.cuda.empty_cache()
    return replace(
        run,
        versions=trial.versions,
        caveats=trial.examiner.caveats if run.result in (Result.RIGHT, Result.WRONG) else (),
        error=trial.examiner.worst_error,
        profile=job.profile,
        timings=tuple(trial.timings),
    )


class _Trial:
    """One kernel's way through the tests and the ranked cases, and what is learnt on it."""

    def __init__(self, runner: Runner, job: Job) -> None:
        self._runner, self._job = runner, job
        self.examiner = Examiner(job.problem, runner.device)
        self.versions = {"driver": runner.device.driver} if runner.device.driver else {}
        self.timings: list[CaseTiming] = []
        self.confirmed = True

    def hold(self) -> None:
        runner, job = self._runner, self._job
        with ExitStack() as stack:
            workspace = stack.enter_context(open_workspace(runner, job.board, job.source))
            tested = stack.enter_context(closing(RemoteContestant(workspace)))
            if job.profile is None:
                self._greet(tested)
                self._test(tested)
                return
            # As on the board, the ranked cases get a process that no test case has tuned.
            timed = stack.enter_context(closing(RemoteContestant(workspace)))
            layouts = [(case, layout_for(self.examiner, case)) for case in job.problem.ranked]
            self._greet(tested)
            self._greet(timed)
            plans = [(case, layout, self._clock(timed, case, layout)) for case, layout in layouts]
            self._test(tested)
            tested.close()
            timed.load(runner.timeout or job.problem.ranked_timeout)
            for case, layout, clock in plans:
                samples = take_samples(timed, self.examiner, case, layout, job.profile)
                self._confirm(CaseTiming(describe_case(case), samples), clock)

    def _greet(self, contestant: RemoteContestant) -> None:
        self.versions.update(contestant.ask("greet")["versions"])

    def _clock(self, contestant: RemoteContestant, case: Case, layout: Layout) -> JudgeClock | None:
        device = self._runner.device
        if device.is_gpu and not shares_gpu_memory(device.torch):
            return None
        return JudgeClock(contestant, self.examiner, case, layout)

    def _test(self, contestant: RemoteContestant) -> None:
        problem, on_gpu = self._job.problem, self._runner.device.is_gpu
        contestant.load(self._runner.timeout or (problem.test_timeout if on_gpu else _CPU_TIMEOUT))
        for case in problem.tests if on_gpu else problem.cpu_tests:
            run_test(contestant, self.examiner, case)

    def _confirm(self, timing: CaseTiming, clock: JudgeClock | None) -> None:
        self.timings.append(timing)
        if clock is None:
            self.confirmed = False
            return
        figure = statistics.fmean(timing.samples)
        reading = clock.read(figure)
        self.timings[-1] = replace(timing, judge_seconds=reading, handover_seconds=clock.handover)
        if reading <= clock_limit(figure):
            return
        dispute = (
            f"the judge's clock read {format_seconds(reading)} a call, "
            f"where the kernel's process gave {format_seconds(figure)}"
        )
        flushed = self._job.profile is TimingProfile.EVENTS_FLUSHED
        if reading > clock_limit(figure) + (_HIDDEN_BY_FLUSH if flushed else 0):
            raise Stop(Result.SUSPECT, dispute)
        self.confirmed = False
        self.examiner.note("clock", f"Slow launch code may explain why {dispute}.")
