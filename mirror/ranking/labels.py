"""Words that tell a listed time's ranking from the others, for the terminal and the site."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from mirror.kernels.problems.boards import timing_profile
from mirror.ranking.cohorts import fleet
from mirror.results import Summary


def by_ranking(summaries: Iterable[Summary]) -> Iterator[tuple[str, Iterator[Summary]]]:
    """Rows in order of time, under each ranking's title."""
    return groupby(summaries, key=_title)


def unusual_setting(summary: Summary) -> str:
    """Its fleet and timing profile, where they are not what its GPU and board would suggest."""
    usual_fleet = fleet(summary.gpu or "", None) or summary.gpu
    named = []
    if summary.fleet and summary.fleet != usual_fleet:
        named.append(f"fleet {summary.fleet}")
    if summary.profile and summary.profile != timing_profile(summary.board):
        named.append(summary.profile)
    return ", ".join(named)


def _title(summary: Summary) -> str:
    if summary.rank is None:
        return "With no ranked score"
    how = [summary.fleet and f"fleet {summary.fleet}", summary.profile]
    return ", ".join([f"{summary.board} on {summary.gpu}", *filter(None, how)])
