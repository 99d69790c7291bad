"""The curation workflow: a person's conclusion, tied to the evidence that they saw."""

from mirror.db.store import Store
from mirror.values.curation import Curation
from mirror.values.submissions import Submission


def curate(
    store: Store, submission: Submission, license: str, *, reviewer: str, grounds: str
) -> Curation:
    """Record a conclusion, dated now. NOASSERTION withdraws the one before."""
    raise NotImplementedError


def history(store: Store, submission: Submission) -> list[Curation]:
    """Oldest first. The last one counts."""
    raise NotImplementedError
