"""Truth, equality and arithmetic on abstract values."""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import libcst as cst

from mirror.analyzers.techniques.flow.guards import ALWAYS, NEVER, Guard, any_of
from mirror.analyzers.techniques.flow.machine import MAX_ALTERNATIVES, Machine, constant, unknown
from mirror.analyzers.techniques.flow.values import (
    Atom,
    Constant,
    DictLog,
    Instance,
    Items,
    Unknown,
    Value,
    within,
)
from mirror.analyzers.techniques.syntax import Site

#: A larger integer would not fit in the store.
MAX_BITS = 63
MAX_STRING = 1000


def _with_small_right(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def checked(left: Any, right: Any) -> Any:
        if right > MAX_BITS:
            raise OverflowError
        return apply(left, right)

    return checked


def _on_numbers(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Unary plus refuses a string, which `*` and `%` could blow up to any size."""
    return lambda left, right: apply(+left, +right)


ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": _on_numbers(operator.mul),
    "Divide": operator.truediv,
    "FloorDivide": operator.floordiv,
    "Modulo": _on_numbers(operator.mod),
    "Power": _with_small_right(operator.pow),
    "LeftShift": _with_small_right(operator.lshift),
    "RightShift": operator.rshift,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
    "Minus": operator.neg,
    "Plus": operator.pos,
    "BitInvert": operator.invert,
}


def compute(
    machine: Machine, function: Callable[..., object], operands: Sequence[Value], site: Site
) -> Value:
    """Applies one of our own functions to each combination of constants that a run can hold."""
    rows: list[tuple[Guard, tuple[Constant, ...]]] = [(machine.path, ())]
    for operand in operands:
        machine.spend(len(rows) * len(operand))
        if len(operand) == 1 and operand[0][0] is ALWAYS and type(operand[0][1]) is not Constant:
            return unknown(site)  # As for most arithmetic, which is on tensors.
        rows = [
            (guard, (*row, atom))
            for so_far, row in rows
            for guard, atom in within(so_far, operand)
            if isinstance(atom, Constant)
        ]
        if not 0 < len(rows) <= MAX_ALTERNATIVES:
            return unknown(site)
    results = [(guard, _apply(function, row, site)) for guard, row in rows]
    if rest := machine.path & ~any_of(guard for guard, _ in rows):
        results.append((rest, Unknown(site)))
    return machine.bounded(results, site)


def _apply(function: Callable[..., object], row: tuple[Constant, ...], site: Site) -> Atom:
    try:
        result = function(*(operand.value for operand in row))
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        return Unknown(site)
    if function in (min, max, int):
        # These pass a value along, so it is still written where it was.
        site = next((atom.site for atom in row if str(atom.value) == str(result)), site)
    return scalar(result, site)


def scalar(value: object, site: Site) -> Atom:
    """A constant, unless it is too large to compute with safely."""
    if isinstance(value, int) and value.bit_length() <= MAX_BITS:
        return Constant(value, site)
    if isinstance(value, float) or (isinstance(value, str) and len(value) <= MAX_STRING):
        return Constant(value, site)
    return Unknown(site)


def boolean(guard: Guard, site: Site) -> Value:
    return within(guard, constant(True, site)) + within(~guard, constant(False, site))


def truth(machine: Machine, value: Value) -> Guard:
    return any_of(guard & _truth(machine, atom) for guard, atom in machine.options(value))


def _truth(machine: Machine, atom: Atom) -> Guard:
    if isinstance(atom, Constant):
        return ALWAYS if atom.value else NEVER
    if isinstance(atom, Unknown):
        return machine.answer(_identity(atom))
    if isinstance(atom, Items) and not atom.open:
        machine.spend(len(atom.items))
        return any_of(guard for guard, _ in atom.items)
    if isinstance(atom, DictLog) and not atom.entries:
        return NEVER
    return machine.questions.ask() if isinstance(atom, Items | DictLog) else ALWAYS


def _identity(atom: Atom) -> Hashable:
    if isinstance(atom, Constant):
        return (atom.value,)
    return atom.name if isinstance(atom, Unknown) and atom.name else atom


def _pairwise(
    machine: Machine, left: Value, right: Value, test: Callable[[Atom, Atom], Guard]
) -> Guard:
    machine.spend(len(left) * len(right))
    return any_of(
        guard & test(first, second)
        for outer, first in within(machine.path, left)
        for guard, second in within(outer, right)
    )


def equal(machine: Machine, left: Value, right: Value) -> Guard:
    return _pairwise(machine, left, right, lambda first, second: _equal(machine, first, second))


def _equal(machine: Machine, left: Atom, right: Atom) -> Guard:
    if _identity(left) == _identity(right):
        return ALWAYS
    if isinstance(left, Items) and isinstance(right, Items):
        return _equal_items(machine, left, right)
    by_content = type(left) is type(right) and isinstance(left, DictLog | Instance)
    if by_content or isinstance(left, Unknown) or isinstance(right, Unknown):
        return machine.answer(frozenset((_identity(left), _identity(right))))
    return NEVER


def _equal_items(machine: Machine, left: Items, right: Items) -> Guard:
    machine.spend(len(left.items) + len(right.items))
    if left.open or right.open or any(machine.path & ~g for g, _ in left.items + right.items):
        return machine.questions.ask()
    if len(left.items) != len(right.items):
        return NEVER
    same = ALWAYS
    undecided: list[Hashable] = []
    for (_, first), (_, second) in zip(left.items, right.items, strict=True):
        one, other = machine.only(first), machine.only(second)
        if one and other and (isinstance(one, Unknown) or isinstance(other, Unknown)):
            if _identity(one) != _identity(other):
                undecided.append(frozenset((_identity(one), _identity(other))))
        else:
            same &= equal(machine, first, second)
    # One question for a whole shape, not one for each dimension, keeps a table's guards small.
    return same & machine.answer(("shape", *undecided)) if same and undecided else same


def less(machine: Machine, left: Value, right: Value) -> Guard:
    def test(first: Atom, second: Atom) -> Guard:
        match first, second:
            case Constant(int() | float() as one), Constant(int() | float() as other):
                return ALWAYS if one < other else NEVER
        return machine.answer(("<", _identity(first), _identity(second)))

    return _pairwise(machine, left, right, test)


def operator_name(node: cst.CSTNode) -> str:
    """The same for `+` and `+=`."""
    return type(node).__name__.removesuffix("Assign")
