"""Which techniques the fastest tenth of a ranking use more than the rest."""

import math
from collections import Counter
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


@dataclass(frozen=True)
class TechniqueShare:
    #: `name` or `name=value`, as a filter takes it.
    technique: str
    #: How many of those read use it, in the fastest tenth and in the rest.
    fastest: int
    rest: int


@dataclass(frozen=True)
class TechniqueShares:
    #: The two groups' sizes, and how many of each were read: mirrored, analysed and sampled.
    fastest_size: int
    rest_size: int
    fastest_read: int
    rest_read: int
    is_sampled: bool
    #: The largest lead first.
    shares: tuple[TechniqueShare, ...]
    #: Why there are no shares, if there are none.
    problem: str | None


def technique_shares(store: Store, ranking: Ranking, *, best_per_author: bool) -> TechniqueShares:
    size = ranking.authors if best_per_author else ranking.size
    tenth = math.ceil(size / 10)

    def read(places: range) -> tuple[int, Counter[str]]:
        sample = places[:: max(math.ceil(len(places) / MOST_READ), 1)]
        found = store.rankings.techniques_at(
            ranking.cohort, sample, RULES_VERSION, best_per_author=best_per_author
        )
        return len(found), Counter(name for techniques in found for name in _labels(techniques))

    fastest_read, fastest = read(range(1, tenth + 1))
    rest_read, rest = read(range(tenth + 1, size + 1))
    shares: list[TechniqueShare] = []
    if min(fastest_read, rest_read) < LEAST_READ:
        problem = (
            f"It takes {LEAST_READ} analysed sources in each group to compare them. The fastest "
            f"tenth has {fastest_read}, and the rest have {rest_read}."
        )
    else:
        leads = {name: fastest[name] / fastest_read - rest[name] / rest_read for name in fastest}
        # One source is an anecdote.
        ahead = [name for name, lead in leads.items() if lead >= LEAST_LEAD and fastest[name] > 1]
        ahead.sort(key=lambda name: (-leads[name], name))
        shares = [TechniqueShare(name, fastest[name], rest[name]) for name in ahead[:_MOST_SHOWN]]
        problem = f"No technique leads by {LEAST_LEAD * 100:.0f} percentage points or more."
    return TechniqueShares(
        *(tenth, size - tenth, fastest_read, rest_read),
        is_sampled=size - tenth > MOST_READ,
        shares=tuple(shares),
        problem=None if shares else problem,
    )


def _labels(found: set[tuple[str, int | str | None]]) -> set[str]:
    """`dynamic` only marks a value that the analyzer could not work out, so it is left out."""
    known = [(name, value) for name, value in found if name != "dynamic"]
    return {*(name for name, _ in known), *(label(*pair) for pair in known)}
