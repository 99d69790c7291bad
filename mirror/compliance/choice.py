"""How a whole SPDX expression stands under a policy: an AND needs all, and an OR needs one."""

from functools import lru_cache
from typing import Any, NamedTuple

from mirror.compliance.policy import Policy, preference
from mirror.values.licenses import Decision


class Choice(NamedTuple):
    decision: Decision
    #: The licences that are left once each OR is settled.
    licenses: frozenset[str]
    #: Those of them that keep it from being allowed.
    blocking: frozenset[str]
    #: The place in `allow` of the least preferred.
    place: int = 0


@lru_cache(maxsize=1024)
def choose(policy: Policy, expression: str) -> Choice:
    """The best way to meet a canonical expression."""
    from license_expression import Licensing  # type: ignore[import-untyped]

    return _choose(policy, Licensing().parse(expression, simple=True))


def _choose(policy: Policy, node: Any) -> Choice:
    if node.isliteral:
        term = frozenset({str(node)})
        place = preference(policy, str(node))
        if place is not None and place >= 0:
            return Choice(Decision.ALLOWED, term, frozenset(), place)
        return Choice(Decision.REVIEW if place is None else Decision.DENIED, term, term)
    operands = [_choose(policy, child) for child in node.args]
    if node.operator.strip() == "OR":
        return min(operands, key=lambda each: (each.decision.severity, each.place))
    worst = max((each.decision for each in operands), key=lambda each: each.severity)
    return Choice(
        worst,
        frozenset().union(*(each.licenses for each in operands)),
        frozenset().union(*(each.blocking for each in operands if each.decision is worst)),
        max(each.place for each in operands),
    )
