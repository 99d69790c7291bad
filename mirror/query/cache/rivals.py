"""One submission's place among a board's measured times, without reading every run of the board."""

from dataclasses import replace

from mirror.db.store import Store
from mirror.query.cache.rules import rules_digest
from mirror.values.rankings import MeasuredTime
from mirror.values.submissions import Submission
from mirror.verify.measured import MeasuredRanking, Setting


class Rivals:
    """The cache counts the times that it has, and the rest are derived. Use it in one snapshot."""

    def __init__(self, store: Store, submission: Submission) -> None:
        self._verdicts, self._submission = store.verdicts, submission
        self._is_cached = store.verdicts.rules() == rules_digest()
        stale = store.verdicts.stale_with_runs(submission.board) if self._is_cached else None
        self._derived = MeasuredRanking(store, submission.board, only=stale)

    def ranked(self, setting: Setting, time: MeasuredTime) -> MeasuredTime:
        time = self._derived.ranked(self._submission.id, setting, time)
        if not self._is_cached:
            return time
        faster, tied, rivals = self._verdicts.count_rivals(self._submission, setting, time)
        rank, of = (time.rank or 0) + faster, (time.of or 0) + rivals
        return replace(time, rank=rank, of=of, is_tied=time.is_tied or tied > 0)
