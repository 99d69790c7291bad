"""The takedown workflow: remove a source from the store for good."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from mirror.analyzers.provenance.text import text_hash
from mirror.analyzing import analyze_pending
from mirror.ancestry import EVERY_AUTHOR, MANY_AUTHORS
from mirror.db.store import Store
from mirror.progress import Progress, Stage, on_wait
from mirror.provenance import Tracer
from mirror.reports import Relative, TakedownReport
from mirror.values.curation import Tombstone
from mirror.values.errors import MirrorError
from mirror.values.provenance import OriginKind
from mirror.values.submissions import Submission
from mirror.wording import storable

# Looser than `derived`: a person reads this list, and a missed copy is the worse fault.
_SHARE_OF_RARE, _LEAST_RARE, _SHARE_OF_ALL = 0.1, 2, 0.8


def plan(store: Store, submission: Submission) -> TakedownReport:
    """What `take_down` would do, or has done. Nothing changes."""
    digest = _digest(submission)
    removed = store.takedowns.submissions(digest)
    tombstone = store.takedowns.tombstone(digest)
    found = store.takedowns.relatives(digest) if tombstone else _relatives(store, removed)
    review = [
        Relative(other, kind, known.author, is_later)
        for other, kind, is_later in found
        if (known := store.submissions.resolve(other)).source
    ]
    review.sort(key=lambda each: (each.kind is not OriginKind.IDENTICAL, each.id))
    copies = store.upstreams.copies(digest)
    return TakedownReport(digest, tuple(removed), tuple(review), tuple(copies), tombstone)


def take_down(
    home: Path, submission_id: str, reason: str | None, progress: Callable[[Progress], None]
) -> TakedownReport:
    """Repeating it finishes one that was interrupted."""
    with Store.writing(home, on_wait(progress)) as store:
        submission = store.submissions.resolve(submission_id)
        if submission.source:
            analyze_pending(store, progress)  # Copies are found through the index.
            report = plan(store, submission)
            store.takedowns.remove(
                Tombstone(report.digest, datetime.now(UTC), reason and storable(reason)),
                text_hash(store.sources.read(report.digest)),
                list(_with_parents(store, report.review, report.removed)),
            )
        report = plan(store, store.submissions.resolve(submission_id))
        progress(Progress(Stage.PURGING))
        store.takedowns.purge()
        return report


def _digest(submission: Submission) -> str:
    if digest := submission.source.digest if submission.source else submission.taken_down:
        return digest
    raise MirrorError(f"No source is mirrored for {submission.id}, so there is none to take down.")


def _relatives(store: Store, removed: Sequence[str]) -> Iterator[tuple[str, OriginKind, bool]]:
    """Each other submission that holds some of the text, and whether it came later."""
    sketched = [each for each in map(store.lineage.sketch, removed) if each]
    if not sketched:
        return
    first, sketch = min(sketched, key=lambda each: each[0])
    holders = store.lineage.holders([sketch.text_hash, *sketch.hashes], EVERY_AUTHOR)
    every = set(sketch.hashes)
    rare = {key for key in every if len(holders[key]) < MANY_AUTHORS}
    least_rare = max(_SHARE_OF_RARE * len(rare), _LEAST_RARE)
    least = max(_SHARE_OF_ALL * len(every), 1)

    def authors(hashes: set[int], at_least: float) -> set[str]:
        held = Counter(holder.author_digest for key in hashes for holder in holders[key])
        return {author for author, number in held.items() if number >= at_least}

    for author in (
        authors({sketch.text_hash}, 1) | authors(rare, least_rare) | authors(every, least)
    ):
        for holder, other in store.lineage.by_author(author):
            shared = every.intersection(other.hashes)
            if holder.id in removed:
                continue
            if other.text_hash == sketch.text_hash:
                yield holder.id, OriginKind.IDENTICAL, holder > first
            elif len(shared) >= least or len(shared & rare) >= least_rare:
                yield holder.id, OriginKind.DERIVED, holder > first


def _with_parents(
    store: Store, relatives: Sequence[Relative], removed: Sequence[str]
) -> Iterator[tuple[str, OriginKind, bool, str | None]]:
    """Each relative, with the removed submission that is its origin, if one is."""
    tracer = Tracer(store)
    for each in relatives:
        origins = tracer.trace(store.submissions.resolve(each.id)).origins if each.is_later else ()
        parents = (
            origin.target
            for origin in origins
            if origin.target in removed and (origin.license or origin.same_author)
        )
        yield each.id, each.kind, each.is_later, next(parents, None)
