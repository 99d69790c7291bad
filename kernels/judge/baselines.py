"""Time a problem's own code beside a solution, in a sandbox that the solution never enters."""

import statistics
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from cachetools import TTLCache

from mirror.kernels.contestant.channel import Message
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.graded import GradedProblem
from mirror.kernels.judge.graded_examiner import Unexamined
from mirror.kernels.judge.neighbours import TimedContestant
from mirror.kernels.judge.stop import Stop
from mirror.kernels.judge.timing import Timer
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.runner.machine import Runner
from mirror.kernels.runner.workspace import open_workspace
from mirror.values.references import Baseline
from mirror.values.runs import BaselineTiming, CaseTiming
from mirror.values.timing import TimingProfile, clock_limit, relative_error

_TF32 = b"import torch\ntorch.set_float32_matmul_precision('high')\n"
# Solutions to one problem come in groups. A GPU's speed drifts, so a time is not kept for long.
_MOST_KEPT, _KEPT_SECONDS = 1024, 300
_kept: TTLCache[object, list[BaselineTiming]] = TTLCache(_MOST_KEPT, _KEPT_SECONDS)
_keeping = threading.Lock()


class Baselines:
    """For one run. Their processes start before the device is taken, and end with `stack`."""

    def __init__(
        self,
        runner: Runner,
        problem: GradedProblem,
        baselines: Sequence[Baseline],
        how: tuple[TimingProfile, Sequence[Case]],
        stack: ExitStack,
    ) -> None:
        self._runner, self._problem = runner, problem
        profile, cases = how
        self._key = (problem.version, runner.device.name, profile, *map(describe_case, cases))
        self._timings = {baseline: self._recall(baseline) for baseline in baselines}
        self._contestants: dict[Baseline, TimedContestant] = {}
        self._greetings: dict[Baseline, Future[Message]] = {}
        for baseline in (name for name, timings in self._timings.items() if not timings):
            module = _TF32 * (baseline is Baseline.TF32) + problem.baseline_module(baseline)
            workspace = stack.enter_context(open_workspace(runner, problem, module))
            self._contestants[baseline] = stack.enter_context(closing(TimedContestant(workspace)))
        for contestant in self._contestants.values():
            contestant.await_start()

    @contextmanager
    def greeting(self) -> Iterator[None]:
        """They open the GPU while the solution's process does, and are gone afterwards."""
        with ExitStack() as contestants, ThreadPoolExecutor() as threads:
            for baseline, contestant in self._contestants.items():
                contestants.callback(contestant.close)
                self._greetings[baseline] = threads.submit(contestant.ask, "greet")
            yield

    def time(self, new_timer: Callable[[Examiner], Timer], examiner: Examiner, keep: bool) -> None:
        """With the device to itself, and before the solution is loaded."""
        wait(self._greetings.values())
        for baseline, contestant in self._contestants.items():
            with closing(contestant):
                try:
                    timings = self._recall(baseline) or self._time(baseline, new_timer)
                except Stop as stop:
                    reason = stop.reason.replace("the kernel", "it", 1)
                    examiner.note(baseline, f"The {baseline} baseline failed: {reason}.")
                    continue
            self._timings[baseline] = timings
            if keep and not self._recall(baseline):
                with _keeping:
                    _kept[baseline, self._key] = timings
        self._runner.device.release_memory()

    def beside(self, timings: Sequence[CaseTiming]) -> tuple[CaseTiming, ...]:
        timed = [cases for cases in self._timings.values() if cases]
        return tuple(
            replace(timing, baselines=tuple(cases[place] for cases in timed))
            for place, timing in enumerate(timings)
        )

    def _recall(self, baseline: Baseline) -> list[BaselineTiming]:
        with _keeping:
            return _kept.get((baseline, self._key), [])

    def _time(
        self, baseline: Baseline, new_timer: Callable[[Examiner], Timer]
    ) -> list[BaselineTiming]:
        timer = new_timer(Unexamined(self._problem, self._runner.device))
        self._greetings[baseline].result()
        timer.time(
            self._contestants[baseline], self._runner.timeout or self._problem.ranked_timeout
        )
        return [_held_to_clock(baseline, timing) for timing in timer.timings]


def _held_to_clock(baseline: Baseline, timing: CaseTiming) -> BaselineTiming:
    """Taken as a solution's time is, but neither the judge nor a stalled host may lengthen it.

    In a mean, one call that the host held up would be a speed-up for every solution.
    """
    figure, reading = timing.seconds, statistics.median(timing.judge_samples or [0])
    seconds = max(figure, reading) if reading and timing.judge_is_tight else figure
    return BaselineTiming(
        name=baseline.value,
        seconds=min(seconds, clock_limit(reading)) if reading else seconds,
        figure=figure,
        error=relative_error(timing.counted_samples),
        launch_seconds=timing.launch_seconds,
    )
