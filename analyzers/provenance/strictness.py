"""An order of licences, for choosing among those under which one text was published."""

from functools import lru_cache

from mirror.analyzers.licenses.compatibility import PERMISSIVE
from mirror.analyzers.licenses.expressions import is_choice, terms
from mirror.values.licenses import NOASSERTION

_COPYLEFT = (("MPL-", "EPL-", "CDDL-", "LGPL-"), ("GPL-",), ("AGPL-",))


@lru_cache(maxsize=1024)
def strictness(expression: str) -> int:
    """0 for a permissive licence. Then come copyleft, any other licence, and none."""
    return (min if is_choice(expression) else max)(map(_of_term, terms(expression)))


def _of_term(term: str) -> int:
    if term in PERMISSIVE:
        return 0
    ranks = (rank for rank, family in enumerate(_COPYLEFT, start=1) if term.startswith(family))
    return next(ranks, len(_COPYLEFT) + 1 + (term == NOASSERTION))
