"""Brings the cache up to date. Each batch is kept, so a refresh that was killed is resumed."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from mirror.db.store import Store
from mirror.db.verdicts import Derived
from mirror.progress import OnProgress, Progress, Stage
from mirror.query.cache.reach import reached
from mirror.query.cache.rules import rules_digest
from mirror.query.cache.verdict import Deriver, encode, valid_kinds
from mirror.ranking.update import open_store
from mirror.verify.measured import Setting, ranked_runs

_BATCH = 500
# What a deriver remembers grows with the submissions that it has seen.
_BATCHES_PER_DERIVER = 40
# Past this many changes, finding what they reach would take much memory and save little.
_MOST_CHANGES = 20_000
#: What a quick command, such as `curate`, may spend on the cache.
_FEW = 2000
_MOST_DAMAGED = 100


def refresh(store: Store, progress: OnProgress, *, is_quick: bool = False) -> None:
    """Call it with the store's lock. A quick refresh leaves any large job to `mirror analyze`."""
    if _mark_stale(store, is_quick=is_quick):
        _fill(store, store.verdicts.stale(_FEW if is_quick else None), progress)
        # A curation needs no lock, so one may have come meanwhile.
        if store.verdicts.count_changes(0):
            refresh(store, progress, is_quick=True)


def refresh_unless_busy(home: Path, progress: OnProgress, *, is_quick: bool = False) -> None:
    """It does nothing to a store that is read-only, or that another command is writing."""
    with closing(open_store(home)) as store, store.lock_if_free() as is_locked:
        if is_locked:
            refresh(store, progress, is_quick=is_quick)


def _mark_stale(store: Store, *, is_quick: bool) -> bool:
    """False if that is too large a job."""
    verdicts, rules, most = store.verdicts, rules_digest(), _FEW if is_quick else _MOST_CHANGES
    with verdicts.writing():
        if verdicts.rules() != rules or verdicts.count_changes(most) > most:
            if is_quick:
                return False
            verdicts.start_again(rules)
        if changes := verdicts.take_changes():
            verdicts.outdate(set(reached(store, changes)))
        verdicts.outdate_kinds([kind for kind, valid in valid_kinds(store).items() if not valid])
    return True


def _fill(store: Store, stale: Sequence[int], progress: OnProgress) -> None:
    """A verdict that needed a damaged source is not kept, since a repair would change it."""
    unreadable, damaged = store.sources.unreadable, 0
    for number, start in enumerate(range(0, len(stale), _BATCH)):
        if number % _BATCHES_PER_DERIVER == 0:
            deriver = Deriver(store)
        progress(Progress(Stage.VERDICTS, start, len(stale)))
        found = []
        for rowid, submission in store.verdicts.submissions(stale[start : start + _BATCH]).items():
            unreadable.clear()
            verdict, parents = deriver.without_runs(submission)
            if not unreadable:
                found.append((rowid, submission, verdict, parents))
            elif (damaged := damaged + 1) > _MOST_DAMAGED:
                return
            else:
                deriver = Deriver(store)
        # Runs are read inside the transaction, or one that came meanwhile would be missed.
        with store.verdicts.writing():
            derived = []
            for rowid, submission, partial, parents in found:
                verdict = deriver.with_runs(submission, partial)
                runs = store.runs(submission.id) if verdict.runs else ()
                times = [(Setting.of(run), time) for run, time in ranked_runs(runs)]
                derived.append(Derived(rowid, encode(verdict), parents, times))
            store.verdicts.save(derived)
