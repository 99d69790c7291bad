"""Which other submissions' licence verdicts a change may reach. It errs towards too many."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mirror.audit.licenses import uncurated_verdict
from mirror.db.store import Store
from mirror.db.verdicts import Change
from mirror.values.licenses import NOASSERTION
from mirror.values.provenance import EVERY_AUTHOR, MANY_AUTHORS, Holder

_HASHES_AT_ONCE = 5000
# It sorts after every date, as an undated submission does.
_UNDATED = "~"


def reached(store: Store, changes: Sequence[Change]) -> Iterator[str]:
    """Their ids. Those that only inherit a doubt from one of them are left to the caller."""
    # An author's file may be a stranger's, which the index of fingerprints would not show.
    yield from store.verdicts.unnumbered({name for change in changes for name in change.authors})
    # A report can be checked against files that came with another.
    if any(change.is_report for change in changes):
        yield from (section.id for section in store.submissions.sections())
    since: dict[int, str] = {}
    for change in changes:
        for key in change.hashes:
            since[key] = min(since.get(key, _UNDATED), change.submitted or _UNDATED)
    ids = {change.id for change in changes}
    for gone in store.takedowns.remains():
        if gone.submission_id in ids:
            yield from gone.kept.children
            since = dict.fromkeys(gone.sketch.hashes, _UNDATED) | since
            since |= dict.fromkeys(gone.first_written | gone.kept.common_hashes, "")
    yield from _sharing(store, since)


def _sharing(store: Store, since: dict[int, str]) -> Iterator[str]:
    """`since` has the date of the earliest holder that came, went or changed, for each hash.

    A source's origins rest on the first few holders of each of its hashes. Later holders matter
    only to the first one's author, and only for a source that claims a licence. Without that
    limit, each new author of a template would reach the whole store.
    """
    contested: set[int] = set()
    settled: dict[str, set[int]] = defaultdict(set)
    for key, first in _holders(store, since, MANY_AUTHORS):
        if len(first) == MANY_AUTHORS and (first[-1].submitted or _UNDATED) < since[key]:
            settled[first[0].author_digest].add(key)
        else:
            contested.add(key)
    every = _holders(store, contested, EVERY_AUTHOR)
    authors = {holder.author_digest for _, found in every for holder in found}
    for author in {*authors, *settled, *(store.lineage.stale_authors() if contested else ())}:
        for holder, sketch in store.lineage.by_author(author):
            keys = (sketch.text_hash, *sketch.hashes)
            if not contested.isdisjoint(keys) or (
                not settled[author].isdisjoint(keys) and _claims_license(store, holder.id)
            ):
                yield holder.id


def _holders(
    store: Store, hashes: Iterable[int], most: int
) -> Iterator[tuple[int, Sequence[Holder]]]:
    keys = list(hashes)
    for start in range(0, len(keys), _HASHES_AT_ONCE):
        yield from store.lineage.holders(keys[start : start + _HASHES_AT_ONCE], most).items()


def _claims_license(store: Store, submission_id: str) -> bool:
    submission = store.submissions.resolve(submission_id)
    return uncurated_verdict(store, submission, ()).concluded != NOASSERTION
