"""Of all the places where a source was found, the one whose licence may be the source's."""

from collections.abc import Sequence
from dataclasses import replace

from mirror.analyzers.licenses.compatibility import is_permissive
from mirror.analyzers.provenance.links import owner_of, repository_key
from mirror.audit.authorship import first_in_others_folder, wrote_file
from mirror.db.store import Store
from mirror.output.text import short
from mirror.values.licenses import NOASSERTION
from mirror.values.submissions import Copy, Known, Submission


def covering_copy(store: Store, submission: Submission) -> Copy | None:
    """Its `license_doubt` includes what the other copies say against it."""
    if submission.source is None:
        return None
    if not (ids := store.submissions.with_licensed_copies(submission.id, submission.source.digest)):
        return None
    known = store.submissions.known(ids)
    everywhere = [copy for twin in known.values() for copy in twin.copies]
    for twin in [known[submission.id]] if submission.id in known else known.values():
        best = _doubted_if_collected(_best(twin.copies, everywhere), twin)
        if submission.id in known or (best.license_file and wrote_file(submission, [best])):
            return best
    return None


def _doubted_if_collected(best: Copy, known: Known) -> Copy:
    """Moving a file out of a vendored folder does not make it the project's own."""
    collected = first_in_others_folder(known.submission, known.copies)
    if collected and not (best.license_doubt or first_in_others_folder(known.submission, [best])):
        return replace(best, license_doubt=f"the same file was in {short(collected.path)!r}")
    return best


def _account(copy: Copy) -> str:
    """Repositories of one owner on one host are one author's."""
    key = repository_key(copy.location)
    return key.rpartition("/")[0] if owner_of(copy.location) else copy.location


def _best(copies: Sequence[Copy], everywhere: Sequence[Copy]) -> Copy:
    licensed = [copy for copy in copies if copy.license]
    # A copy with neither is a dataset's file, which says nothing of who wrote a row.
    found = [copy for copy in copies if copy.license or copy.author]
    dates = [copy.date for copy in found]
    start = min(filter(None, dates)) if all(dates) else None
    first = [copy for copy in found if start in (None, copy.date)]

    def earlier(copy: Copy) -> Copy | None:
        """Someone else's copy that came first, or may have."""
        others = (
            other
            for other in first
            if _account(other) != _account(copy)
            and not (other.author and other.author == copy.author)
            and (start or other.license != copy.license)
        )
        return next(others, None)

    best = min(
        licensed,
        key=lambda copy: (
            bool(earlier(copy)),
            bool(copy.license_doubt),
            copy.license == NOASSERTION,
        ),
    )
    if best.license_doubt:
        return best
    if other := earlier(best):
        when = "earlier" if start else "too, perhaps earlier"
        return replace(best, license_doubt=f"{other.told_location} had the same file {when}")
    for other in everywhere:
        # Dates can be forged, so they never rule out a licence that is not permissive.
        is_stricter = other.license not in (best.license, NOASSERTION, None) and not is_permissive(
            other.license or ""
        )
        if is_stricter and other.location != best.location:
            doubt = f"{other.told_location} has it under {other.license}"
            return replace(best, license_doubt=doubt)
    return best
