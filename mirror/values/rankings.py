"""The times that may be compared with each other, in order."""

from dataclasses import dataclass
from typing import NamedTuple

from mirror.values.submissions import Submission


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


class Hit(NamedTuple):
    """A submission that a search found. Sorted by time, it appears once for each ranking."""

    submission: Submission
    ranking: Ranking | None = None


@dataclass(frozen=True)
class BoardTotals:
    board: str
    submissions: int
    with_source: int
