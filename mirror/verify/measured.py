"""Our own ranking: submissions in order of the times that runs measured on one device."""

import statistics
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mirror.db.search import Criteria
from mirror.db.store import Store
from mirror.values.rankings import MeasuredTime
from mirror.values.runs import NO_SANDBOX, Result, Run
from mirror.values.timing import TimingProfile, measured_seconds, relative_error
from mirror.verify.evidence import decisive_runs

# Two runs of one kernel differ by about this share, however steady the calls of each run are.
_LEAST_ERROR = 0.005
_LOOSEST = 1.15


class Setting(NamedTuple):
    """Measured times are compared only within one of these."""

    board: str
    device: str
    profile: TimingProfile | None
    problem_version: str | None

    @classmethod
    def of(cls, run: Run) -> "Setting":
        return cls(run.board, run.device, run.profile, run.problem_version)


def measured_time(run: Run) -> MeasuredTime | None:
    """None if the run gives no time that may be ranked."""
    figure, judged = run.seconds, run.judge_seconds
    if run.result is not Result.RIGHT or run.sandbox == NO_SANDBOX or not (figure and judged):
        return None
    if judged > _LOOSEST * figure and not all(timing.judge_is_tight for timing in run.timings):
        return None  # The true time could be anywhere between the two.
    seconds = measured_seconds(figure, judged)
    spreads = (timing.judge_samples or timing.samples for timing in run.timings)
    shares = [relative_error(samples) for samples in spreads]
    error = max(statistics.fmean(shares), _LEAST_ERROR) * seconds
    return MeasuredTime(run.device, run.profile, seconds, error)


def ranked_runs(runs: Sequence[Run]) -> list[tuple[Run, MeasuredTime]]:
    """Each device's newest run and its time, if it has one. A shared GPU's is a last resort."""
    by_precedence = sorted(decisive_runs(runs), key=lambda run: not run.shared_gpu)
    newest = {run.device: run for run in by_precedence}
    return [(run, time) for run in newest.values() if (time := measured_time(run))]


class MeasuredRanking:
    """It reads every run of the board, of the store if `board` is None, or of `only` these ids."""

    def __init__(self, store: Store, board: str | None, only: Iterable[str] | None = None) -> None:
        self._times: dict[Setting, dict[str, MeasuredTime]] = defaultdict(dict)
        if only is None:
            found = store.search.in_order(Criteria(board=board, has_runs=True), "id", 0)
            only = (submission.id for submission in found)
        for name in only:
            for run, time in ranked_runs(store.runs(name)):
                self._times[Setting.of(run)][name] = time
        self._edges = {
            setting: (sorted(map(_low, times.values())), sorted(map(_high, times.values())))
            for setting, times in self._times.items()
        }

    def __iter__(self) -> Iterator[tuple[str, MeasuredTime]]:
        """Each submission's id and ranked time. One setting follows another, fastest first."""
        for setting in sorted(self._times, key=lambda setting: tuple(map(str, setting))):
            for name, time in sorted(
                self._times[setting].items(), key=lambda pair: pair[1].seconds
            ):
                yield name, self.ranked(name, setting, time)

    def ranked(self, submission_id: str, setting: Setting, time: MeasuredTime) -> MeasuredTime:
        """`time` among the other submissions' times. Only one that is surely faster outranks it."""
        lows, highs = self._edges.get(setting, ((), ()))
        faster, not_slower = bisect_left(highs, _low(time)), bisect_right(lows, _high(time))
        others = len(lows)
        if own := self._times.get(setting, {}).get(submission_id):
            faster -= _high(own) < _low(time)
            not_slower -= _low(own) <= _high(time)
            others -= 1
        return replace(time, rank=faster + 1, of=others + 1, is_tied=not_slower > faster)


def _low(time: MeasuredTime) -> float:
    return time.seconds - time.error


def _high(time: MeasuredTime) -> float:
    return time.seconds + time.error
