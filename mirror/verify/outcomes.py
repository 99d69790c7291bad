"""One outcome for each submission, and which submissions are known to be wrong."""

from collections.abc import Sequence
from functools import cached_property

from mirror.db.store import Store
from mirror.values.claims import Claim
from mirror.values.evidence import Outcome
from mirror.values.runs import Run
from mirror.values.submissions import Submission
from mirror.verify.evidence import assess, deciding_runs, decisive_runs, failures, is_current

# Where several GPUs or runners each have a deciding run, bad news stands.
_PRECEDENCE = (Outcome.WRONG, Outcome.SUSPECT, Outcome.SLOWER, Outcome.REPRODUCED, Outcome.CHECKED)


def deciding_outcome(claims: Sequence[Claim], runs: Sequence[Run]) -> Outcome | None:
    """That of the run that decides its level, or else of its newest. None if it has no run."""
    run = outcome_run(claims, runs)
    return assess(run, claims).outcome if run else None


def outcome_run(claims: Sequence[Claim], runs: Sequence[Run]) -> Run | None:
    """The run that gives `deciding_outcome`."""
    if deciding := deciding_runs(claims, runs):
        return min(deciding, key=lambda run: _PRECEDENCE.index(assess(run, claims).outcome))
    undecided = [run for run in runs if is_current(run) and not run.report]
    return undecided[-1] if undecided else None


class KnownFailures:
    """It caches what it has read, so make a new one for each report."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._of_twins: dict[tuple[str | None, ...], tuple[str, ...]] = {}

    def of(self, submission: Submission, runs: Sequence[Run]) -> tuple[str, ...]:
        """Its `failures`. If no run decides it, those of the same bytes on the same board."""
        if decisive_runs(runs) or submission.source is None:
            return failures(runs)
        key = submission.source.digest, submission.board, submission.dialect
        if key in self._once_failed and key not in self._of_twins:
            found = (failures(self._store.runs(twin)) for twin in self._once_failed[key])
            self._of_twins[key] = next(filter(None, found), ())
        return self._of_twins.get(key, ())

    @cached_property
    def _once_failed(self) -> dict[tuple[str | None, ...], list[str]]:
        return self._store.search.once_failed()
