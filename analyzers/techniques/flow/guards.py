"""Sets of runs, as binary decision diagrams over the questions that only a run can answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable


class Guard:
    """A set of runs, false when empty. Equal sets are the same object."""

    __slots__ = ("complement", "no", "question", "questions", "yes")

    complement: Guard
    no: Guard
    yes: Guard
    questions: Questions

    def __init__(self, question: int) -> None:
        self.question = question

    def __bool__(self) -> bool:
        return self is not NEVER

    def __invert__(self) -> Guard:
        return self.complement

    def __and__(self, other: Guard) -> Guard:
        if self is ALWAYS or self is other:
            return other
        if other is ALWAYS:
            return self
        if self is NEVER or other is NEVER or self is other.complement:
            return NEVER
        return self.questions.intersect(self, other)

    def meets(self, other: Guard) -> bool:
        """Whether some run is in both. It stops at the first, where `&` would build them all."""
        if self is NEVER or other is NEVER or self is other.complement:
            return False
        if self is ALWAYS or other is ALWAYS or self is other:
            return True
        return self.questions.meet(self, other)

    def given(self, question: int) -> tuple[Guard, Guard]:
        """What is left of this set if the answer is no, and if it is yes."""
        return (self.no, self.yes) if self.question == question else (self, self)

    def __or__(self, other: Guard) -> Guard:
        return (self.complement & other.complement).complement


ALWAYS, NEVER = Guard(0), Guard(0)
ALWAYS.complement, NEVER.complement = NEVER, ALWAYS


def any_of(guards: Iterable[Guard]) -> Guard:
    union = NEVER
    for guard in guards:
        union |= guard
    return union


class Questions:
    """Owns the guards of one analysis, and calls `spend` for each unit of work on them."""

    def __init__(self, spend: Callable[[], None]) -> None:
        self._spend = spend
        self._asked = 0
        self._nodes: dict[tuple[int, Guard, Guard], Guard] = {}
        self._intersections: dict[tuple[Guard, Guard], Guard] = {}
        self._meetings: dict[tuple[Guard, Guard], bool] = {}

    def ask(self) -> Guard:
        """The runs that answer yes to a new question, independent of all before it."""
        self._asked += 1
        return self._node(self._asked, NEVER, ALWAYS)

    def intersect(self, first: Guard, second: Guard) -> Guard:
        # The newest question is on top, so narrowing a long path by it takes one step.
        if first.question < second.question:
            first, second = second, first
        result = self._intersections.get((first, second))
        if result is None:
            self._spend()
            no, yes = second.given(first.question)
            result = self._node(first.question, first.no & no, first.yes & yes)
            self._intersections[first, second] = result
        return result

    def meet(self, first: Guard, second: Guard) -> bool:
        if first.question < second.question:
            first, second = second, first
        result = self._meetings.get((first, second))
        if result is None:
            self._spend()
            no, yes = second.given(first.question)
            result = self._meetings[first, second] = first.no.meets(no) or first.yes.meets(yes)
        return result

    def _node(self, question: int, no: Guard, yes: Guard) -> Guard:
        if no is yes:
            return no
        node = self._nodes.get((question, no, yes))
        if node is None:
            node, opposite = self._add(question, no, yes), self._add(question, ~no, ~yes)
            node.complement, opposite.complement = opposite, node
        return node

    def _add(self, question: int, no: Guard, yes: Guard) -> Guard:
        node = self._nodes[question, no, yes] = Guard(question)
        node.no, node.yes, node.questions = no, yes, self
        return node
