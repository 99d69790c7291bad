"""Why a source's own licence statements are not known, since each cause has its own remedy."""

from collections.abc import Iterable, Iterator
from itertools import islice

from mirror.audit.licenses import license_statements
from mirror.db.store import Store
from mirror.values.submissions import Submission

_AT_ONCE = 10_000


def why_unread(store: Store, submissions: Iterable[Submission]) -> dict[str, str]:
    """Those whose statements are known are left out."""
    unread = (one for one in submissions if license_statements(store, one) is None)
    causes: dict[str, str] = {}
    while batch := list(islice(unread, _AT_ONCE)):
        causes.update(_causes(store, batch))
    return causes


def _causes(store: Store, submissions: list[Submission]) -> Iterator[tuple[str, str]]:
    missing = store.repairs.missing({one.source.digest for one in submissions if one.source})
    for submission in submissions:
        if source := submission.source:
            yield submission.id, "damaged" if source.digest in missing else "not_analyzed"
        else:
            yield submission.id, "taken_down" if submission.taken_down else "no_source"
