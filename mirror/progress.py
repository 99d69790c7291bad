"""How a long operation reports its progress to its caller."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum


class Stage(StrEnum):
    WAITING = "Waiting for another import to finish"
    READING = "Reading rows"
    HISTORY = "Writing git history"
    RANKING = "Ranking the times"
    WORDS = "Indexing words"
    LICENSES = "Finding licence statements"
    TECHNIQUES = "Finding techniques"
    FINGERPRINTS = "Taking fingerprints"
    INDEX = "Indexing fingerprints"
    VERDICTS = "Working out verdicts"
    FETCHING = "Fetching the project"
    UPSTREAM_FILES = "Reading upstream files"
    UPSTREAMS = "Finding upstream code"
    SELECTING = "Selecting rows"
    EXCLUDING = "Looking for copies of the excluded files"
    DUPLICATES = "Finding duplicates"
    PAIRING = "Finding pairs"
    SPLITTING = "Dividing the rows"
    EXPORTING = "Writing rows"
    PUBLISHING = "Writing pages"
    RUNNING = "Running kernels"
    CHECKING = "Checking the store"
    REBUILDING = "Rebuilding the git repository"
    PURGING = "Purging git and SQLite"


@dataclass(frozen=True)
class Progress:
    stage: Stage
    #: Bytes while reading, and sources while analysing or running.
    done: int = 0
    total: int | None = None


OnProgress = Callable[[Progress], None]


def on_wait(progress: OnProgress) -> Callable[[], None]:
    """The callback with which `Store.writing` reports that it is waiting for the lock."""
    return lambda: progress(Progress(Stage.WAITING))
