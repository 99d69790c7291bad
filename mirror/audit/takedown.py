"""The takedown workflow: remove a source from the store for good."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from mirror.analysis.pipeline import analyze_pending
from mirror.analyzers.provenance.text import text_hash
from mirror.audit.ancestry import EVERY_AUTHOR, MANY_AUTHORS
from mirror.audit.provenance import Tracer
from mirror.audit.rights import rights_of
from mirror.db.store import Store
from mirror.output.text import storable
from mirror.progress import OnProgress, Progress, Stage, on_wait
from mirror.ranking.update import update_rankings
from mirror.results import Relative, TakedownReport
from mirror.values.curation import Tombstone
from mirror.values.errors import MirrorError
from mirror.values.licenses import NOASSERTION
from mirror.values.provenance import KeptRights, OriginKind, Remains, Sketch
from mirror.values.submissions import Submission

# Looser than `derived`: a person reads this list, and a missed copy is the worse fault.
_SHARE_OF_RARE, _MIN_RARE, _SHARE_OF_ALL = 0.1, 2, 0.8


def plan(store: Store, submission: Submission) -> TakedownReport:
    """What `take_down` would do, or has done. This changes nothing in the store."""
    digest = _digest(submission)
    removed = store.takedowns.submissions(digest)
    review = [
        Relative(other, kind, store.submissions.resolve(other).author, is_later)
        for other, kind, is_later in _relatives(store, _remains(store, digest))
        if other not in removed
    ]
    review.sort(key=lambda relative: (relative.kind is not OriginKind.IDENTICAL, relative.id))
    copies, tombstone = store.upstreams.copies(digest), store.takedowns.tombstone(digest)
    return TakedownReport(digest, tuple(removed), tuple(review), tuple(copies), tombstone)


def take_down(
    home: Path, submission_id: str, reason: str | None, progress: OnProgress
) -> TakedownReport:
    """Running it again finishes an interrupted takedown, and lists the copies imported since."""
    with Store.writing(home, on_wait(progress)) as store:
        submission = store.submissions.resolve(submission_id)
        digest = _digest(submission)
        if submission.source:
            analyze_pending(store, progress)  # Copies are found through the index.
            tombstone = Tombstone(digest, datetime.now(UTC), reason and storable(reason))
            remains = _remains(store, digest)
            store.takedowns.remove(tombstone, replace(remains, kept=_kept_rights(store, remains)))
        progress(Progress(Stage.PURGING))
        store.takedowns.purge()
        update_rankings(store)
        return plan(store, submission)


def _digest(submission: Submission) -> str:
    if digest := submission.source.digest if submission.source else submission.taken_down:
        return digest
    raise MirrorError(f"No source is mirrored for {submission.id}, so there is none to take down.")


def _remains(store: Store, digest: str) -> Remains:
    for kept in store.takedowns.remains():
        if kept.digest == digest:
            return kept
    first = min(map(store.lineage.holder, store.takedowns.submissions(digest)))
    sketched = store.lineage.sketch(first.id)
    # A source whose analysis failed has no sketch, but later imports must still refuse it.
    sketch = sketched[1] if sketched else Sketch(text_hash(store.sources.read(digest)), 0, ())
    first_written = frozenset(
        key
        for key, holders in store.lineage.holders(sketch.hashes, MANY_AUTHORS).items()
        if 0 < len(holders) < MANY_AUTHORS and holders[0].author_digest == first.author_digest
    )
    return Remains(digest, first.id, sketch, first_written)


def _kept_rights(store: Store, remains: Remains) -> KeptRights:
    get, tracer = store.submissions.resolve, Tracer(store)
    first, removed = (
        store.lineage.holder(remains.submission_id),
        store.takedowns.submissions(remains.digest),
    )
    holders = store.lineage.holders(remains.sketch.hashes, MANY_AUTHORS)
    had_first = {
        key
        for key, found in holders.items()
        if found and found[0].author_digest == first.author_digest
    }
    # A little of the text may be enough to be traced to it, so every author of some is tried.
    authors = Counter(
        holder.author_digest
        for found in store.lineage.holders(sorted(remains.first_written), EVERY_AUTHOR).values()
        for holder in found
    )
    children = frozenset(
        holder.id
        for author, number in authors.items()
        if number >= _MIN_RARE
        for holder, sketch in store.lineage.by_author(author)
        if holder.id not in removed
        and len(remains.first_written.intersection(sketch.hashes)) >= _MIN_RARE
        and any(
            origin.target in removed and origin.license
            for origin in tracer.trace(get(holder.id), own_work=False).origins
        )
    )
    common = frozenset(had_first - remains.first_written)
    rights = rights_of(store, get(first.id))
    if rights.license == NOASSERTION and rights.copyrights:
        # With no licence, no notice will be written, and a name may be what had to go.
        rights = replace(rights, copyrights=(), imposed=(NOASSERTION,), is_restricted=True)
    return KeptRights(rights, common, children)


def _relatives(store: Store, remains: Remains) -> Iterator[tuple[str, OriginKind, bool]]:
    """Each submission that holds some of the text, and whether it came later."""
    first, sketch = store.lineage.holder(remains.submission_id), remains.sketch
    holders = store.lineage.holders([sketch.text_hash, *sketch.hashes], EVERY_AUTHOR)
    every = set(sketch.hashes)
    rare = {key for key in every if len(holders[key]) < MANY_AUTHORS} | remains.first_written
    least_rare = max(_SHARE_OF_RARE * len(rare), _MIN_RARE)
    least = max(_SHARE_OF_ALL * len(every), 1)

    def authors(hashes: set[int], at_least: float) -> set[str]:
        held = Counter(holder.author_digest for key in hashes for holder in holders[key])
        return {author for author, number in held.items() if number >= at_least}

    with_same_text = authors({sketch.text_hash}, 1)
    for author in with_same_text | authors(rare, least_rare) | authors(every, least):
        for holder, other in store.lineage.by_author(author):
            shared = every.intersection(other.hashes)
            if other.text_hash == sketch.text_hash:
                yield holder.id, OriginKind.IDENTICAL, holder > first
            elif len(shared) >= least or len(shared & rare) >= least_rare:
                yield holder.id, OriginKind.DERIVED, holder > first
