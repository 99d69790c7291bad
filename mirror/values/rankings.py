"""The times that may be compared with each other, in order."""

from dataclasses import dataclass
from typing import NamedTuple

from mirror.values.submissions import Submission
from mirror.values.timing import TimingProfile


@dataclass(frozen=True)
class Ranking:
    """One cohort of reported times."""

    cohort: int
    board: str
    gpu: str
    #: The runner's name. Runners of one GPU model are ranked separately.
    fleet: str | None
    #: The case's parameters, or None for the board's score.
    case: str | None
    profile: str | None
    #: Times under this are impossible, and left out.
    floor: float
    #: How many submissions it holds, and by how many authors.
    size: int = 0
    authors: int = 0
    best: float | None = None
    #: Each month that has a submission, as `2026-04`, with the best time submitted in it.
    months: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class MeasuredTime:
    """Our own time for a submission on one device."""

    device: str
    profile: TimingProfile | None
    seconds: float
    #: Two times are a tie if they differ by no more than the sum of their errors.
    error: float
    #: Its place among the times measured for its board on that device.
    rank: int | None = None
    of: int | None = None
    is_tied: bool = False


class Hit(NamedTuple):
    """A submission that a search found. Sorted by time, it appears once for each ranking."""

    submission: Submission
    ranking: Ranking | None = None
    #: Set where the search is in order of our own times.
    measured: MeasuredTime | None = None


@dataclass(frozen=True)
class BoardTotals:
    board: str
    submissions: int
    with_source: int
