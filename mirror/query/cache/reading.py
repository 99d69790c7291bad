"""Reads the cache. A reader never writes: what is stale, it derives afresh or reports."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from mirror.db.search import Criteria
from mirror.db.store import Store
from mirror.query.cache.rules import rules_digest
from mirror.query.cache.verdict import Deriver, Verdict, valid_kinds
from mirror.values.submissions import Submission

#: A count derives up to this many stale verdicts, which takes a second or so.
MOST_DERIVED = 400


class Counts(NamedTuple):
    verdicts: Counter[Verdict]
    #: How many submissions are left out, because their verdicts are stale.
    pending: int


class CachedVerdicts:
    """The cache as it is now, so use it inside one `store.verdicts.snapshot()`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # Until a refresh has found what a change reaches, any row may be wrong.
        verdicts = store.verdicts
        self.is_usable = verdicts.rules() == rules_digest() and not verdicts.count_changes(0)
        self._kinds = valid_kinds(store) if self.is_usable else {}

    def get(self, submission_id: str) -> Verdict | None:
        """None if it is stale."""
        return self._kinds.get(self._store.verdicts.kind_of(submission_id)) if self._kinds else None

    def kinds(self, may_pass: Callable[[Verdict], bool]) -> list[int] | None:
        """Those whose submissions may pass, which includes the stale. None stands for all."""
        found = [kind for kind, verdict in self._kinds.items() if not verdict or may_pass(verdict)]
        return found if len(found) < len(self._kinds) else None

    def count_stale(self, board: str | None = None) -> int:
        if not self.is_usable:
            return self._store.verdicts.count_submissions()
        counts = self._store.verdicts.counts(board)
        return sum(number for kind, number in counts.items() if not self._kinds[kind])

    def counts(self, board: str | None = None) -> Counts:
        verdicts: Counter[Verdict] = Counter()
        for kind, number in self._store.verdicts.counts(board).items():
            if verdict := self._kinds.get(kind):
                verdicts[verdict] += number
        if not 0 < (stale := self.count_stale(board)) <= MOST_DERIVED:
            return Counts(verdicts, stale)
        criteria = Criteria(board=board, kinds=self.kinds(lambda _: False), most=MOST_DERIVED)
        verdicts.update(map(self._deriver.verdict, self._store.search.in_order(criteria, "id", 0)))
        return Counts(verdicts, 0)

    def first(self, is_wanted: Callable[[Verdict], bool], most: int) -> list[Submission]:
        """Some of the submissions that `counts` found with such a verdict."""
        stale = self.count_stale()
        if stale <= MOST_DERIVED:
            kinds = self.kinds(is_wanted)
        else:
            kinds = [kind for kind, known in self._kinds.items() if known and is_wanted(known)]
        criteria = Criteria(kinds=kinds, most=most + min(stale, MOST_DERIVED))
        found = self._store.search.in_order(criteria, "id", 0)
        wanted = [one for one in found if is_wanted(self.get(one.id) or self._deriver.verdict(one))]
        return wanted[:most]

    @cached_property
    def _deriver(self) -> Deriver:
        return Deriver(self._store)
