"""Statements that bind, change or delete a name, an attribute or an item."""

import libcst as cst

from mirror.analyzers.techniques.flow import containers
from mirror.analyzers.techniques.flow.attributes import set_attribute
from mirror.analyzers.techniques.flow.calls import escape
from mirror.analyzers.techniques.flow.machine import Machine, evaluate, executor, unknown
from mirror.analyzers.techniques.flow.operators import operator_name
from mirror.analyzers.techniques.flow.subscripts import binary, key_of
from mirror.analyzers.techniques.flow.values import (
    Constant,
    DictLog,
    Items,
    Unknown,
    Value,
    just,
    within,
)
from mirror.analyzers.techniques.syntax import walk


def assign(machine: Machine, target: cst.BaseExpression, value: Value) -> None:
    if isinstance(target, cst.Name):
        machine.bind(target.value, value)
    elif isinstance(target, cst.Tuple | cst.List):
        _assign_unpacked(machine, target, machine.usable(value))
    elif isinstance(target, cst.Attribute):
        owner = evaluate(target.value, machine)
        set_attribute(machine, owner, target.attr.value, value, machine.site(target))
    elif isinstance(target, cst.Subscript):
        _set_item(machine, target, value)


def _assign_unpacked(machine: Machine, target: cst.Tuple | cst.List, value: Value) -> None:
    site, count = machine.site(target), len(target.elements)
    stars = [n for n, item in enumerate(target.elements) if isinstance(item, cst.StarredElement)]
    if not stars:
        values = containers.unpack(machine, value, count, site)
    elif len(row := containers.fixed(machine, containers.items_of(machine, value)) or []) >= count:
        start, stop = stars[0], stars[0] + len(row) - count + 1
        values = [*row[:start], just(machine.sequence(row[start:stop])), *row[stop:]]
    else:
        values = [unknown(site) for _ in target.elements]
    for element, item in zip(target.elements, values, strict=True):
        assign(machine, element.value, item)


def _set_item(machine: Machine, target: cst.Subscript, value: Value | None) -> None:
    """Deletes the item when `value` is None."""
    owner, key = evaluate(target.value, machine), key_of(machine, target)
    for guard, atom in machine.options(owner):
        with machine.under(guard):
            if isinstance(atom, DictLog):
                containers.put(machine, atom, key, value)
            elif isinstance(atom, Items):
                _set_list_item(machine, atom, key, value)
            elif isinstance(atom, Unknown) and atom.name == "os.environ":
                containers.put(machine, machine.environment, key, value)
            elif value:
                escape(machine, value, machine.site(target))


def _set_list_item(machine: Machine, owner: Items, key: Value, value: Value | None) -> None:
    atom = machine.only(key)
    index = atom.value if isinstance(atom, Constant) else None
    size = len(owner.items)
    whole = len(containers.fixed(machine, owner) or ()) == size
    if value and whole and isinstance(index, int) and -size <= index < size:
        present, old = owner.items[index]
        owner.items[index] = (present, within(~machine.path, old) + machine.options(value))
    else:
        owner.items = [(guard & ~machine.path, item) for guard, item in owner.items]
        owner.open = True


def feeds_itself(node: cst.Assign | cst.AugAssign, target: cst.BaseExpression) -> bool:
    """Whether each repetition of the statement may give a new value, as `n = n * 2` does."""
    if isinstance(node, cst.AugAssign):
        return True
    if isinstance(target, cst.Name):
        return any(isinstance(n, cst.Name) and n.value == target.value for n in walk(node.value))
    return isinstance(node.value, cst.BinaryOperation) and target.deep_equals(node.value.left)


def _counts_calls(machine: Machine, target: cst.BaseExpression) -> bool:
    """Whether the target may outlive code that runs an unknown number of times."""
    if machine.repetition is None:
        return False
    return not isinstance(target, cst.Name) or target.value in machine.frame.scope.outer


def _without_numbers(machine: Machine, value: Value, node: cst.CSTNode) -> Value:
    site = machine.site(node)
    return machine.for_each(
        value, site, lambda atom: unknown(site) if isinstance(atom, Constant) else just(atom)
    )


@executor.register
def _assign(node: cst.Assign, machine: Machine) -> None:
    value = evaluate(node.value, machine)
    for written in node.targets:
        if _counts_calls(machine, written.target) and feeds_itself(node, written.target):
            value = _without_numbers(machine, value, node)
        assign(machine, written.target, value)


@executor.register
def _annotated(node: cst.AnnAssign, machine: Machine) -> None:
    if node.value:
        assign(machine, node.target, evaluate(node.value, machine))


@executor.register
def _augmented(node: cst.AugAssign, machine: Machine) -> None:
    old, operand = evaluate(node.target, machine), evaluate(node.value, machine)
    operator, site = operator_name(node.operator), machine.site(node)
    owner = machine.only(old)
    if isinstance(owner, Items) and operator == "Add" and owner.mutable:
        containers.extend(machine, owner, containers.items_of(machine, operand))
    elif isinstance(owner, DictLog) and operator == "BitOr":
        containers.update(machine, owner, operand, site)
    else:
        value = binary(machine, operator, old, operand, site)
        if _counts_calls(machine, node.target):
            value = _without_numbers(machine, value, node)
        assign(machine, node.target, value)


@executor.register
def _delete(node: cst.Del, machine: Machine) -> None:
    targets: list[cst.BaseExpression] = [node.target]
    if isinstance(node.target, cst.Tuple | cst.List):
        targets = [element.value for element in node.target.elements]
    for target in targets:
        if isinstance(target, cst.Subscript):
            _set_item(machine, target, None)


@executor.register
def _global(node: cst.Global, machine: Machine) -> None:
    for item in node.names:
        machine.frame.scope.outer[item.name.value] = machine.module


@executor.register
def _nonlocal(node: cst.Nonlocal, machine: Machine) -> None:
    for item in node.names:
        owner = machine.frame.scope.parent
        while owner and item.name.value not in owner.names:
            owner = owner.parent
        if owner:
            machine.frame.scope.outer[item.name.value] = owner
