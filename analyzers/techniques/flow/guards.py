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

    number: int
    row: int
    complement: Guard
    #: The newest question that it depends on, and what is left of it by each answer.
    question: _Question
    no: Guard
    yes: Guard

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
        question, theirs = self.question, other.question
        if question.number < theirs.number:
            self, other, question, theirs = other, self, theirs, question
        key = self.row + other.number
        result = question.intersections.get(key)
        if result is None:
            question.spend()
            # On a path, one answer to most questions leaves no run. That needs no call.
            if (no := self.no) is not NEVER:
                no = no.intersect(other.no if theirs is question else other)
            if (yes := self.yes) is not NEVER:
                yes = yes.intersect(other.yes if theirs is question else other)
            if no is self.no and yes is self.yes:
                result = self
            else:
                result = no if no is yes else question.guard(no, yes)
            question.intersections[key] = result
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


NEVER, ALWAYS = Guard(), Guard()
NEVER.number, NEVER.row, ALWAYS.number, ALWAYS.row = 0, 0, 1, _ROW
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
        self._asked: list[_Question] = []

    def ask(self) -> Guard:
        """The runs that answer yes to a new question, independent of all before it."""
        self._asked.append(question := _Question(self._numbers, self._spend))
        return question.guard(NEVER, ALWAYS)

    def forget(self) -> None:
        """Makes the guards unusable. Without their cycles, they are freed without the collector."""
        while self._asked:
            self._asked.pop().forget()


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
        if is_odd := no.number & 1:
            no, yes = no.complement, yes.complement
        key = no.row + yes.number
        even = self._guards.get(key)
        if even is None:
            even, odd, number = Guard(), Guard(), next(self._numbers)
            self._guards[key] = even
            even.number, odd.number = number, number + 1
            even.row, odd.row = number * _ROW, (number + 1) * _ROW
            even.complement, odd.complement = odd, even
            even.question = odd.question = self
            even.no, even.yes = no, yes
            odd.no, odd.yes = no.complement, yes.complement
        return even.complement if is_odd else even

    def forget(self) -> None:
        for even in self._guards.values():
            del even.complement
        del self._guards, self.intersections
