"""The takedown workflow: remove a source from the store for good."""

from collections.abc import Callable
from pathlib import Path

from mirror.db.store import Store
from mirror.progress import Progress
from mirror.reports import TakedownReport
from mirror.values.submissions import Submission


def plan(store: Store, submission: Submission) -> TakedownReport:
    """What `take_down` would do. Nothing changes."""
    raise NotImplementedError


def take_down(
    home: Path,
    submission: Submission,
    *,
    reason: str | None = None,
    progress: Callable[[Progress], None] = lambda _: None,
) -> TakedownReport:
    """Remove the submission's source. Repeating it finishes one that was interrupted."""
    raise NotImplementedError
