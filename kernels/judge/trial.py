"""Source and problem in, run out. The judge never imports the submission."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial

import torch

from mirror.kernels.judge.baselines import Baselines
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.failures import amd_only_feature, unlike_board
from mirror.kernels.judge.foreign import ForeignProblem
from mirror.kernels.judge.graded import GradedProblem
from mirror.kernels.judge.graded_examiner import GradedExaminer
from mirror.kernels.judge.graded_tests import GradedTests
from mirror.kernels.judge.neighbours import (
    TimedContestant,
    builders_may_explain,
    sharing_may_explain,
)
from mirror.kernels.judge.own_timing import names_clock
from mirror.kernels.judge.reference import RemoteReference
from mirror.kernels.judge.remote import RemoteContestant
from mirror.kernels.judge.stop import Stop, Unsupported
from mirror.kernels.judge.timing import ClockDisagrees, Timer
from mirror.kernels.judge.untimed import Tests
from mirror.kernels.judge.work import count_work
from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.problem import Problem
from mirror.kernels.runner.background import Turn
from mirror.kernels.runner.builds import build_ahead
from mirror.kernels.runner.machine import Runner
from mirror.kernels.runner.workspace import Workspace, open_workspace
from mirror.values.references import Baseline
from mirror.values.runs import FALLBACK, OWN_TIMING, Result, Run, Work
from mirror.values.timing import TimingProfile

_FAILED_BUILD = (
    f"An extension of its own did not compile here, so {FALLBACK}. "
    "With another compiler or version of torch it may do better."
)


@dataclass(frozen=True)
class Job:
    problem: Problem
    source: bytes
    #: How to time the ranked cases. None runs the tests alone.
    profile: TimingProfile | None
    #: Cases to time in place of the ranked ones. They get fewer samples, and give no score.
    cases: tuple[Case, ...] = ()
    #: Cases to check in place of the board's tests and the held-out cases.
    tests: tuple[Case, ...] = ()
    #: What to time beside it, for a `GradedProblem`. By default, the problem's own choice.
    baselines: tuple[Baseline, ...] = ()


def run_not_made(runner: Runner, board: str, source: bytes | None, reason: str) -> Run:
    return Run.not_made(board, source, reason, runner.device.name, runner.sandbox.name)


def judge(runner: Runner, job: Job) -> Run:
    """Threads may call it at once for one runner, and then share its device by its lock.

    Another kernel can take the memory or the time that a test needs. So a kernel that fails
    while sharing the GPU is tried again alone, and only that second try counts. So is one whose
    timing the builders on the host may have spoilt.
    """
    try:
        module = job.problem.as_module(job.source)
    except Unsupported as stop:
        return run_not_made(runner, job.problem.board, job.source, stop.reason)
    builds = build_ahead(runner, job.problem, module)
    new_workspace = partial(open_workspace, runner, job.problem, module, builds)
    with runner.places, ExitStack() as workspaces:
        workspace = workspaces.enter_context(new_workspace())
        trial = _Trial(workspace, job)
        run = trial.run(runner.lock.shared)
        spoilt = trial.turn.beside_builders and builders_may_explain(run)
        if not (spoilt or (trial.retry_alone and sharing_may_explain(run))):
            return run
        # Compiling again would hold up the whole batch, but a killed build leaves its lock behind.
        if trial.was_cut_off:
            workspace = workspaces.enter_context(new_workspace())
        alone = judge_in(workspace, job)
    was_wrong = run.result in (Result.WRONG, Result.SUSPECT) and not spoilt
    if was_wrong and alone.result is Result.RIGHT:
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
        self._tests = (
            GradedTests(self._runner, GradedExaminer(job.problem, device), job.tests)
            if isinstance(job.problem, GradedProblem)
            else Tests(self._runner, Examiner(job.problem, device), job.tests)
        )
        self.examiner = self._tests.examiner
        if not device.is_gpu and b"autocast" in job.source:
            caveat = "CUDA's autocast does nothing on the CPU, so it may be less exact on a GPU."
            self.examiner.note("autocast", caveat)
        self.versions = {"driver": device.driver} if device.driver else {}
        self._timer: Timer | None = None
        self._baselines: Baselines | None = None
        self._output = ""
        self._work: Work | None = None
        self._references: dict[RemoteContestant, RemoteReference] = {}
        self.retry_alone = self.was_cut_off = False
        self.turn = Turn()
        self._shared_gpu = False

    def run(self, test_lock: Callable[[], AbstractContextManager[None]]) -> Run:
        job, lock = self._job, self._runner.lock
        run = run_not_made(self._runner, job.problem.board, job.source, "")
        try:
            self._test_and_time(test_lock)
            run = replace(run, result=Result.RIGHT, reason="every output was right")
            if self._timer and not job.cases:
                score = job.problem.score([timing.seconds for timing in self._timer.timings])
                run = replace(run, seconds=score)
            run = replace(run, confirmed=bool(self._timer and self._timer.is_confirmed))
        except Stop as stop:
            run = replace(run, result=stop.result, reason=stop.reason, mismatch=stop.mismatch)
            if self._shared_gpu and isinstance(stop, ClockDisagrees):
                reason = f"another process is using the GPU, which may be why {run.reason}"
                run = replace(run, result=Result.NOT_RUN, reason=reason)
            self.retry_alone = lock.shared_device and not isinstance(stop, Unsupported)
            if stop.result is Result.CRASHED and (feature := self._foreign_feature()):
                reason = f"it uses {feature}, so it may need an AMD GPU: {run.reason}"
                run, self.retry_alone = replace(run, result=Result.NOT_RUN, reason=reason), False
            elif isinstance(job.problem, ForeignProblem) and (
                doubt := unlike_board(run, job.source, self._runner.device)
            ):
                self.retry_alone &= sharing_may_explain(run)
                run = replace(run, result=Result.NOT_RUN, reason=f"{doubt}: {run.reason}")
        except torch.OutOfMemoryError:
            run = replace(run, reason=f"the judge ran out of memory on {self._runner.device.name}")
            self.retry_alone = lock.shared_device
        except RuntimeError as error:
            # cuBLAS and cuDNN have errors of their own for a GPU that another kernel has filled.
            if test_lock == lock.alone or not lock.shared_device:
                raise
            run, self.retry_alone = replace(run, reason=str(error)), True
        caveats = (*self.examiner.caveats, *job.problem.caveats)
        timings = tuple(self._timer.timings if self._timer else ())
        return replace(
            run,
            problem_version=job.problem.version,
            versions=self.versions,
            caveats=caveats if run.result is Result.RIGHT else (),
            marks=self.examiner.marks,
            work=self._work if run.result is Result.RIGHT else None,
            profile=self._profile,
            timings=self._baselines.beside(timings) if self._baselines else timings,
            degenerate=self._tests.degenerate,
            output=self._output,
            shared_gpu=self._shared_gpu,
        )

    @property
    def _profile(self) -> TimingProfile | None:
        return self._job.profile and (self._job.problem.profile or self._job.profile)

    def _foreign_feature(self) -> str | None:
        """AMD's code fails on NVIDIA's toolchain in too many ways to tell from a fault."""
        device = self._runner.device
        return amd_only_feature(self._job.source) if device.is_gpu and not device.is_amd else None

    def _test_and_time(self, test_lock: Callable[[], AbstractContextManager[None]]) -> None:
        job, lock, tests = self._job, self._runner.lock, self._tests
        tests.refuse_huge_cases()
        with ExitStack() as stack:
            # As on the board, the ranked cases get a process that no test case has tuned.
            tested, *timed = contestants = [
                stack.enter_context(closing(kind(self._workspace)))
                for kind in (RemoteContestant, TimedContestant)[: 2 if self._profile else 1]
            ]
            self._start_references(contestants, stack)
            for contestant in contestants:
                contestant.await_start()
            with test_lock(), ExitStack() as until_closed, self._using(tested):
                until_closed.enter_context(tests.room())
                tests.run(tested, is_timed=bool(timed))
                counted = tests.cases_to_count((job.cases or job.problem.ranked) if timed else ())
                self._work = count_work(tested, self.examiner, job.source, counted)
            if self._workspace.has_failed_build and not (self._work and self._work.own_launches):
                self.examiner.note("build", _FAILED_BUILD)
            if tests.lacked_resources and lock.shared_device:
                raise Stop(Result.NOT_RUN, "a held-out case lacked time or memory")
            if profile := self._profile:
                self._time(timed[0], profile, stack, pauses_background=test_lock == lock.alone)

    def _time(
        self,
        contestant: RemoteContestant,
        profile: TimingProfile,
        stack: ExitStack,
        *,
        pauses_background: bool,
    ) -> None:
        runner, job, problem = self._runner, self._job, self._job.problem
        most_calls = self._tests.most_calls
        new_timer = partial(Timer, profile=profile, cases=job.cases, most_calls=most_calls)
        self._timer = new_timer(self.examiner)
        if isinstance(problem, GradedProblem):
            names = job.baselines or (problem.default_baseline,)
            self._baselines = Baselines(runner, problem, names, (profile, job.cases), stack)
            # In a new process a path's first call also loads its kernels, and so may lose.
            # A board's evaluator starts one too, but a corpus's claim may come from a warm one.
            if names_clock(job.source):
                self.examiner.note("own-timing", f"Its source names a clock, so {OWN_TIMING}.")
        with runner.lock.alone(), runner.background.turn(paused=pauses_background) as self.turn:
            self._shared_gpu = runner.device.has_other_processes()
            try:
                greeting = self._baselines.greeting() if self._baselines else nullcontext()
                with greeting, self._using(contestant):
                    if self._baselines:
                        own_timer = partial(new_timer, is_baseline=True)
                        self._baselines.time(own_timer, self.examiner, keep=not self._shared_gpu)
                    self._timer.time(contestant, runner.timeout or problem.ranked_timeout)
                    runner.background.end_turn()  # Nothing more is timed.
                    self._tests.after_timing(contestant)
            finally:
                self._shared_gpu |= runner.device.has_other_processes()

    def _start_references(self, contestants: Sequence[RemoteContestant], stack: ExitStack) -> None:
        """One for each, so that none holds the GPU while another kernel is timed."""
        if isinstance(problem := self._job.problem, ForeignProblem):
            self.versions.update(problem.origin)
            for contestant in contestants:
                reference = RemoteReference(self._runner, problem)
                self._references[contestant] = stack.enter_context(closing(reference))
            for reference in self._references.values():
                reference.await_start()

    @contextmanager
    def _using(self, contestant: RemoteContestant) -> Iterator[None]:
        """It first touches the GPU here, and is gone before the lock is released."""
        try:
            reference = self._references.get(contestant)
            with reference.greeting() if reference else nullcontext():
                self.versions.update(contestant.ask("greet")["versions"])
            if isinstance(problem := self._job.problem, ForeignProblem):
                with problem.served_by(self._references[contestant]):
                    self.versions.update(problem.origin)
                    yield
            else:
                yield
        finally:
            contestant.close()
            self._output = contestant.output
            self.was_cut_off |= contestant.owes_reply
            self._runner.device.release_memory()
