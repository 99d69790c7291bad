"""Which techniques a ranking's sources use, and which the fastest use more than the rest."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mirror.analyzers.techniques import RULES_VERSION
from mirror.db.store import Store
from mirror.values.rankings import Ranking
from mirror.values.techniques import label

#: A larger group is sampled at even steps.
MOST_READ = 200
LEAST_READ = 3
LEAST_LEAD = 0.1
_MOST_SHOWN = 12
# In a larger ranking, finding every row with a source is slow, and needless if most have one.
_MOST_SCANNED = 5000


@dataclass(frozen=True)
class TechniqueShare:
    #: `name` or `name=value`, as a filter takes it.
    technique: str
    #: How many of those read use it, among the fastest and among the rest.
    fastest: int
    rest: int


@dataclass(frozen=True)
class TechniqueShares:
    #: The two groups' sizes, and how many of each were read: analysed in full, and sampled.
    fastest_size: int
    rest_size: int
    fastest_read: int
    rest_read: int
    is_sampled: bool
    #: Whether the groups hold only rows with a source. If not, they hold every row.
    is_of_sources: bool
    #: Those that the fastest use more, the largest lead first. If none, the most common.
    shares: tuple[TechniqueShare, ...]
    #: Why `shares` are only the most common, if they are.
    problem: str | None


def technique_shares(store: Store, ranking: Ranking, *, best_per_author: bool) -> TechniqueShares:
    """The fastest are a tenth of the rows, but at least `LEAST_READ`."""
    is_of_sources = ranking.size <= _MOST_SCANNED or not _mostly_has_sources(store, ranking.board)
    places: Sequence[int] = range(1, (ranking.authors if best_per_author else ranking.size) + 1)
    if is_of_sources:
        places = store.rankings.places_with_source(ranking.cohort, best_per_author=best_per_author)
    cut = min(max(math.ceil(len(places) / 10), LEAST_READ), len(places))

    def read(group: Sequence[int]) -> tuple[int, Counter[str]]:
        sample = group[:: max(math.ceil(len(group) / MOST_READ), 1)]
        by_author = best_per_author and not is_of_sources
        found = store.rankings.techniques_at(
            ranking.cohort, sample, RULES_VERSION, best_per_author=by_author
        )
        return len(found), Counter(name for techniques in found for name in _labels(techniques))

    fastest_read, fastest = read(places[:cut])
    rest_read, rest = read(places[cut:])
    shown: list[str] = []
    problem = f"It takes {LEAST_READ} analysed sources in each group to compare the two."
    if min(fastest_read, rest_read) >= LEAST_READ:
        leads = {name: fastest[name] / fastest_read - rest[name] / rest_read for name in fastest}
        # One source is an anecdote.
        shown = [name for name, lead in leads.items() if lead >= LEAST_LEAD and fastest[name] > 1]
        shown.sort(key=lambda name: (-leads[name], name))
        problem = f"No technique leads by {LEAST_LEAD * 100:.0f} percentage points or more."
    uses = fastest + rest
    common = sorted(uses, key=lambda name: (-uses[name], "=" in name, name))
    return TechniqueShares(
        *(cut, len(places) - cut, fastest_read, rest_read),
        is_sampled=len(places) - cut > MOST_READ,
        is_of_sources=is_of_sources,
        shares=tuple(
            TechniqueShare(name, fastest[name], rest[name])
            for name in (shown or common)[:_MOST_SHOWN]
        ),
        problem=None if shown else problem,
    )


def by_name(labels: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """One label for each technique of a row, with its first few values. The wanted come first."""
    values: dict[str, list[str]] = {}
    first = [text for text in labels if {text, text.partition("=")[0]} & {*wanted}]
    for name, _, value in (text.partition("=") for text in dict.fromkeys((*first, *labels))):
        values.setdefault(name, []).extend(filter(None, [value]))
    values.pop("dynamic", None)
    return [
        f"{name}={','.join(found[:3])}{'…' * (len(found) > 3)}" if found else name
        for name, found in values.items()
    ]


def _mostly_has_sources(store: Store, board: str) -> bool:
    totals = store.rankings.boards()
    return any(one.board == board and 2 * one.with_source > one.submissions for one in totals)


def _labels(found: set[tuple[str, int | str | None]]) -> set[str]:
    """`dynamic` only marks a value that the analyzer could not work out, so it is left out."""
    known = [(name, value) for name, value in found if name != "dynamic"]
    return {*(name for name, _ in known), *(label(*pair) for pair in known)}
