"""The provenance workflow: a submission's origins, worked out from the index on each read."""

from mirror.db.store import Store
from mirror.reports import ProvenanceAudit
from mirror.values.submissions import Submission


def trace(store: Store, submission: Submission) -> ProvenanceAudit:
    raise NotImplementedError
