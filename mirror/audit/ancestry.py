"""The earlier submissions that one comes from, found through the index of sketches."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from mirror.db.store import Store
from mirror.values.provenance import Fragment, Holder, OriginKind, Sketch, Span
from mirror.values.submissions import Submission

if TYPE_CHECKING:
    from mirror.analyzers.provenance.alignment import LexedCode

#: Text that this many authors have is a template or an idiom, so no author is credited with it.
MANY_AUTHORS = 5
EVERY_AUTHOR = -1

# Aligning two sources takes milliseconds, so it is done only where this many hashes point to one
# author. These limits are about a third of the hashes that a derived source would share.
_MIN_VOTES, _AMPLE_VOTES, _SHARE_OF_VOTES = 2, 12, 0.08
_MAX_PARENTS = 16
_MAX_TRIED = 6
_MAX_CACHED = 500_000


@dataclass(frozen=True)
class Parent:
    submission: Submission
    kind: OriginKind
    fragments: Sequence[Fragment]
    #: Why the match does not show that the text is the parent's.
    doubt: str | None = None


class Ancestry:
    """Finds a submission's parents. It caches what it reads, so make a new one for each report."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._get = store.submissions.resolve
        self._known: dict[int, tuple[Holder, ...]] = {}
        self._sketch = lru_cache(maxsize=1024)(store.lineage.sketch)
        self._taken_down = store.takedowns.remains()
        self._code = lru_cache(maxsize=64)(self._read_code)

    def common_share(self, sketch: Sketch) -> float:
        holders = self._holders(sketch).values()
        return sum(len(found) >= MANY_AUTHORS for found in holders) / max(len(holders), 1)

    def identical(self, holder: Holder, sketch: Sketch) -> Parent | None:
        holders = self._store.lineage.holders([sketch.text_hash], EVERY_AUTHOR)[sketch.text_hash]
        if (first := min(holders, default=holder)) >= holder:
            return None
        doubt = None
        if len(holders) >= MANY_AUTHORS:
            doubt = f"{len(holders):,} authors submitted this text, so it may be a template"
        elif not sketch.hashes:
            doubt = "the text is too short to show copying"
        elif self.common_share(sketch) == 1:
            doubt = "many authors have submitted all of this code, so it may be a template"
        whole = (1, sketch.line_count)
        return Parent(self._get(first.id), OriginKind.IDENTICAL, [Fragment(whole, whole, 1)], doubt)

    def of_others(
        self,
        holder: Holder,
        sketch: Sketch,
        explained: Sequence[Span],
        except_author: str | None,
        is_notice_owed: Callable[[str], bool],
    ) -> Iterator[Parent]:
        """A parent for each author who first wrote a part of the source, except `except_author`.

        `is_notice_owed` says whether a submission has a notice that this one lacks. Text that
        first came with such a notice is traced even if it is common by now, or the author's own.
        """
        holders = self._holders(sketch)
        earliest = {key: found[0] for key, found in holders.items() if found and found[0] < holder}
        owed = {first for first in set(earliest.values()) if is_notice_owed(first.id)}
        excluded = (holder.author_digest, except_author)
        firsts = {
            key: first
            for key, first in earliest.items()
            if first in owed
            or (first.author_digest not in excluded and len(holders[key]) < MANY_AUTHORS)
        }
        votes: dict[str, Counter[Holder]] = defaultdict(Counter)
        for first, number in Counter(firsts.values()).items():
            votes[first.author_digest][first] = number
        unclaimed = sum(len(found) == 1 for found in holders.values())
        least = max(_MIN_VOTES, min(_AMPLE_VOTES, _SHARE_OF_VOTES * unclaimed))
        for author in sorted(votes, key=lambda name: (-votes[name].total(), name))[:_MAX_PARENTS]:
            if (counts := votes[author]).total() < least:
                return
            from mirror.analyzers.provenance.descent import borrowed

            elsewhere = {
                key: len(found) > 1 and (key not in firsts or found[0].author_digest != author)
                for key, found in holders.items()
            }
            theirs = {key for key, first in firsts.items() if first.author_digest == author}
            with_notice = Counter({first: counts[first] for first in owed & {*counts}})
            target = self._closest(theirs, _likeliest(with_notice or counts))
            if found := borrowed(self._code(holder.id), self._code(target), elsewhere, explained):
                yield Parent(self._get(target), OriginKind.DERIVED, found)

    def own(self, holder: Holder, sketch: Sketch) -> Parent | None:
        """The earlier submission by the same author that it is most like."""
        from mirror.analyzers.provenance.descent import revised

        votes = Counter(
            other
            for holders in self._holders(sketch).values()
            for other in holders
            if other.author_digest == holder.author_digest and other < holder
        )
        candidates = _likeliest(votes)
        previous = self._store.submissions.previous(self._get(holder.id))
        if previous and (before := self._sketch(previous)) and before[0] < holder:
            candidates.append(before[0])
        if not candidates:
            return None
        target = self._closest(set(sketch.hashes), candidates)
        found = revised(self._code(holder.id), self._code(target))
        return Parent(self._get(target), OriginKind.DERIVED, found) if found else None

    def taken_down(self, holder: Holder, sketch: Sketch) -> Iterator[Parent]:
        """Parents that were taken down. Their text is gone, so only sketches are compared."""
        for removed in self._taken_down:
            shared = len(removed.first_written.intersection(sketch.hashes))
            is_much = shared >= max(_MIN_VOTES, min(_AMPLE_VOTES, len(sketch.hashes) / 4))
            if is_much and self._store.lineage.holder(removed.submission_id) < holder:
                is_same = removed.sketch.text_hash == sketch.text_hash
                kind = OriginKind.IDENTICAL if is_same else OriginKind.DERIVED
                yield Parent(self._get(removed.submission_id), kind, ())

    def _closest(self, hashes: set[int], candidates: Iterable[Holder]) -> str:
        """The id of the candidate that shares the most hashes. In a tie, the later one."""

        def shared(holder: Holder) -> tuple[int, Holder]:
            found = self._sketch(holder.id)
            return len(hashes.intersection(found[1].hashes)) if found else 0, holder

        return max(candidates, key=shared).id

    def _holders(self, sketch: Sketch) -> dict[int, tuple[Holder, ...]]:
        if len(self._known) > _MAX_CACHED:
            self._known.clear()
        if new := [key for key in sketch.hashes if key not in self._known]:
            self._known |= self._store.lineage.holders(new, MANY_AUTHORS)
        return {key: self._known[key] for key in sketch.hashes}

    def _read_code(self, submission_id: str) -> LexedCode:
        from mirror.analyzers.provenance.alignment import LexedCode

        source = self._get(submission_id).source
        return LexedCode(self._store.sources.read(source.digest) if source else b"")


def _likeliest(votes: Counter[Holder]) -> list[Holder]:
    """Text builds up over revisions, so the last to add any may well hold the most."""
    return [*(holder for holder, _ in votes.most_common(_MAX_TRIED)), *sorted(votes)[-2:]]
