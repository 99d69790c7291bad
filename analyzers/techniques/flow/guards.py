"""Sets of runs, as binary decision diagrams over the questions that only a run can answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import count

# Tables are keyed by `first.row + second.number`. Unlike a tuple, that is no work for the
# collector. The factor is larger than any number, and odd so that the keys' low bits differ.
_ROW = 0x1_9E37_79B1


class Guard:
    """A set of runs, false when empty. Equal sets are the same object."""

    __slots__ = ("complement", "no", "number", "question", "row", "yes")

    complement: Guard
    #: The newest question that it depends on, and what is left of it by each answer.
    question: _Question
    no: Guard
    yes: Guard

    def __init__(self, number: int) -> None:
        self.number, self.row = number, number * _ROW

    def __bool__(self) -> bool:
        return self is not NEVER

    def __invert__(self) -> Guard:
        return self.complement

    def __or__(self, other: Guard) -> Guard:
        return self.complement.intersect(other.complement).complement

    def intersect(self, other: Guard) -> Guard:
        """The same as `&`, but quicker to call."""
        if self is ALWAYS or self is other:
            return other
        if other is ALWAYS:
            return self
        if self is NEVER or other is NEVER or self is other.complement:
            return NEVER
        # The newest question is on top, so narrowing a long path by it takes one step.
        if self.question.number < other.question.number:
            self, other = other, self
        question, key = self.question, self.row + other.number
        result = question.intersections.get(key)
        if result is None:
            question.spend()
            if other.question is question:
                no, yes = self.no.intersect(other.no), self.yes.intersect(other.yes)
            else:
                no, yes = self.no.intersect(other), self.yes.intersect(other)
            result = question.intersections[key] = no if no is yes else question.guard(no, yes)
        return result

    __and__ = intersect

    def meets(self, other: Guard) -> bool:
        """Whether some run is in both. It stops at the first, where `&` would build them all."""
        if self is NEVER or other is NEVER or self is other.complement:
            return False
        if self is ALWAYS or other is ALWAYS or self is other:
            return True
        if self.question.number < other.question.number:
            self, other = other, self
        question, key = self.question, self.row + other.number
        result = question.meetings.get(key)
        if result is None:
            question.spend()
            no, yes = (other.no, other.yes) if other.question is question else (other, other)
            result = question.meetings[key] = self.no.meets(no) or self.yes.meets(yes)
        return result


NEVER, ALWAYS = Guard(0), Guard(1)
ALWAYS.complement, NEVER.complement = NEVER, ALWAYS


def any_of(guards: Iterable[Guard]) -> Guard:
    outside = ALWAYS
    for guard in guards:
        outside = outside.intersect(guard.complement)
    return outside.complement


class Questions:
    """Starts the guards of one analysis, which call `spend` for each unit of work on them."""

    def __init__(self, spend: Callable[[], None]) -> None:
        self._spend = spend
        self._numbers = count(2, 2)

    def ask(self) -> Guard:
        """The runs that answer yes to a new question, independent of all before it."""
        return _Question(self._numbers, self._spend).guard(NEVER, ALWAYS)


class _Question:
    """Holds the guards that have this question on top, and what is known of them."""

    __slots__ = ("_guards", "_numbers", "intersections", "meetings", "number", "spend")

    def __init__(self, numbers: Iterator[int], spend: Callable[[], None]) -> None:
        self.number, self.spend, self._numbers = next(numbers), spend, numbers
        self._guards: dict[int, Guard] = {}
        self.intersections: dict[int, Guard] = {}
        self.meetings: dict[int, bool] = {}

    def guard(self, no: Guard, yes: Guard) -> Guard:
        # Of a guard and its complement, one has an even number. Only that one is listed.
        if no.number & 1:
            return self.guard(no.complement, yes.complement).complement
        key = no.row + yes.number
        even = self._guards.get(key)
        if even is None:
            number = next(self._numbers)
            even = self._guards[key] = Guard(number)
            odd = even.complement = Guard(number + 1)
            even.question = odd.question = self
            even.no, even.yes = no, yes
            odd.no, odd.yes, odd.complement = no.complement, yes.complement, even
        return even
