"""Whether a policy allows an SPDX expression: an AND needs all its terms, and an OR needs one."""

from functools import lru_cache
from typing import Any, NamedTuple

from mirror.analyzers.licenses.expressions import syntax_tree
from mirror.compliance.policy import Policy, preference
from mirror.values.licenses import Decision


class Choice(NamedTuple):
    decision: Decision
    #: The licences that are left once each OR is settled.
    licenses: frozenset[str]
    #: Those of them that keep it from being allowed.
    blocking: frozenset[str]
    #: The position in the policy's `allow` list of the least preferred of the licences.
    place: int = 0


@lru_cache(maxsize=1024)
def choose(policy: Policy, expression: str) -> Choice:
    """The best way to meet a canonical expression."""
    return _choose(policy, syntax_tree(expression))


def _choose(policy: Policy, node: Any) -> Choice:
    if node.isliteral:
        term = frozenset({str(node)})
        place = preference(policy, str(node))
        if place is not None and place >= 0:
            return Choice(Decision.ALLOWED, term, frozenset(), place)
        return Choice(Decision.REVIEW if place is None else Decision.DENIED, term, term)
    operands = [_choose(policy, child) for child in node.args]
    if node.operator.strip() == "OR":
        return min(operands, key=lambda choice: (choice.decision.severity, choice.place))
    worst = max((choice.decision for choice in operands), key=lambda decision: decision.severity)
    return Choice(
        worst,
        frozenset().union(*(choice.licenses for choice in operands)),
        frozenset().union(*(choice.blocking for choice in operands if choice.decision is worst)),
        max(choice.place for choice in operands),
    )
