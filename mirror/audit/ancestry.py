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
    from mirror.analyzers.provenance.alignment import Code

#: Text that this many authors have is a template or an idiom, and is nobody's.
MANY_AUTHORS = 5
EVERY_AUTHOR = -1

# Sources are read and aligned only where this many hashes point to an author. That takes
# milliseconds, and these are about a third of what a derived source would bring.
_LEAST_VOTES, _AMPLE_VOTES, _SHARE_OF_VOTES = 2, 12, 0.08
_MOST_PARENTS = 16
_MOST_TRIED = 6
_MOST_CACHED = 500_000


@dataclass(frozen=True)
class Parent:
    submission: Submission
    kind: OriginKind
    fragments: Sequence[Fragment]
    #: Why the match does not show that the text is the parent's.
    doubt: str | None = None


class Ancestry:
    """It remembers what it has read, so make a new one for each report."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[int, tuple[Holder, ...]] = {}
        self._sketch = lru_cache(maxsize=1024)(store.lineage.sketch)
        self._lost = store.takedowns.remains()
        self._code = lru_cache(maxsize=64)(self._read_code)

    def common_share(self, sketch: Sketch) -> float:
        holders = self._holders(sketch).values()
        return sum(len(each) >= MANY_AUTHORS for each in holders) / max(len(holders), 1)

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
            doubt = "many authors have all of this code, so it may be a template"
        whole = (1, sketch.line_count)
        return Parent(self._get(first.id), OriginKind.IDENTICAL, [Fragment(whole, whole, 1)], doubt)

    def of_others(
        self,
        holder: Holder,
        sketch: Sketch,
        explained: Sequence[Span],
        but: str | None,
        is_owed: Callable[[str], bool],
    ) -> Iterator[Parent]:
        """One for each author who first wrote a part of it, except the author `but`.

        `is_owed` says whether a submission has a notice that this one lacks. Text that first came
        with one is traced to it, even if it is common by now, or came from the same author.
        """
        holders = self._holders(sketch)
        earlier = {each[0] for each in holders.values() if each and each[0] < holder}
        owed = {first for first in earlier if is_owed(first.id)}
        others = {each for each in earlier if each.author_digest not in (holder.author_digest, but)}
        firsts = {
            key: each[0]
            for key, each in holders.items()
            if each and (each[0] in owed or (each[0] in others and len(each) < MANY_AUTHORS))
        }
        votes: dict[str, Counter[Holder]] = defaultdict(Counter)
        for first, number in Counter(firsts.values()).items():
            votes[first.author_digest][first] = number
        unclaimed = sum(len(each) == 1 for each in holders.values())
        least = max(_LEAST_VOTES, min(_AMPLE_VOTES, _SHARE_OF_VOTES * unclaimed))
        for author in sorted(votes, key=lambda each: (-votes[each].total(), each))[:_MOST_PARENTS]:
            if votes[author].total() < least:
                return
            from mirror.analyzers.provenance.descent import borrowed

            elsewhere = {
                key: len(each) > 1 and (key not in firsts or each[0].author_digest != author)
                for key, each in holders.items()
            }
            theirs = {key for key, first in firsts.items() if first.author_digest == author}
            with_notice = Counter({each: votes[author][each] for each in owed & {*votes[author]}})
            target = self._closest(theirs, _likeliest(with_notice or votes[author]))
            if found := borrowed(self._code(holder.id), self._code(target), elsewhere, explained):
                yield Parent(self._get(target), OriginKind.DERIVED, found)

    def own(self, holder: Holder, sketch: Sketch) -> Parent | None:
        """The earlier submission by the same author that it is most like."""
        from mirror.analyzers.provenance.descent import revised

        votes = Counter(
            each
            for holders in self._holders(sketch).values()
            for each in holders
            if each.author_digest == holder.author_digest and each < holder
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
        """With nothing left to align, these rest on the sketch alone."""
        for lost in self._lost:
            shared = len(lost.first_written.intersection(sketch.hashes))
            is_much = shared >= max(_LEAST_VOTES, min(_AMPLE_VOTES, len(sketch.hashes) / 4))
            if is_much and self._store.lineage.holder(lost.submission_id) < holder:
                is_same = lost.sketch.text_hash == sketch.text_hash
                kind = OriginKind.IDENTICAL if is_same else OriginKind.DERIVED
                yield Parent(self._get(lost.submission_id), kind, ())

    def _closest(self, hashes: set[int], candidates: Iterable[Holder]) -> str:
        """Of two that share as much, the later."""

        def shared(holder: Holder) -> tuple[int, Holder]:
            found = self._sketch(holder.id)
            return len(hashes.intersection(found[1].hashes)) if found else 0, holder

        return max(candidates, key=shared).id

    def _holders(self, sketch: Sketch) -> dict[int, tuple[Holder, ...]]:
        if len(self._known) > _MOST_CACHED:
            self._known.clear()
        if new := [each for each in sketch.hashes if each not in self._known]:
            self._known |= self._store.lineage.holders(new, MANY_AUTHORS)
        return {each: self._known[each] for each in sketch.hashes}

    def _get(self, submission_id: str) -> Submission:
        return self._store.submissions.resolve(submission_id)

    def _read_code(self, submission_id: str) -> Code:
        from mirror.analyzers.provenance.alignment import Code

        source = self._get(submission_id).source
        return Code(self._store.sources.read(source.digest) if source else b"")


def _likeliest(votes: Counter[Holder]) -> list[Holder]:
    """Text builds up over revisions, so the last to add any may well hold the most."""
    return [*(each for each, _ in votes.most_common(_MOST_TRIED)), *sorted(votes)[-2:]]
