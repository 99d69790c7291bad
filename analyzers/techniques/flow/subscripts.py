"""Indexing, slicing, and the operators that also work on containers."""

import libcst as cst

from mirror.analyzers.techniques.flow import containers
from mirror.analyzers.techniques.flow.calls import call, member
from mirror.analyzers.techniques.flow.launches import launcher
from mirror.analyzers.techniques.flow.machine import Machine, constant, evaluate, evaluator, unknown
from mirror.analyzers.techniques.flow.operators import ARITHMETIC, compute
from mirror.analyzers.techniques.flow.values import (
    Arguments,
    Atom,
    Constant,
    DictLog,
    Instance,
    Items,
    Kernel,
    Unknown,
    Value,
    just,
)
from mirror.analyzers.techniques.syntax import Site


def binary(machine: Machine, operator: str, left: Value, right: Value, site: Site) -> Value:
    if operator == "Add" and Items in [type(atom) for _, atom in left + right]:
        joined = containers.items_of(machine, left)
        containers.extend(machine, joined, containers.items_of(machine, right))
        joined.mutable = any(isinstance(atom, Items) and atom.mutable for _, atom in left)
        return just(joined)
    if operator == "BitOr" and any(isinstance(atom, DictLog) for _, atom in left + right):
        table = DictLog()
        containers.update(machine, table, left, site)
        containers.update(machine, table, right, site)
        return just(table)
    if operator not in ARITHMETIC:
        return unknown(site)
    return compute(machine, ARITHMETIC[operator], [left, right], site)


def key_of(machine: Machine, node: cst.Subscript) -> Value:
    """The key between the brackets, where a slice counts as unknown."""
    keys = [
        evaluate(element.slice.value, machine)
        if isinstance(element.slice, cst.Index)
        else unknown(machine.site(node))
        for element in node.slice
    ]
    return keys[0] if len(keys) == 1 else just(machine.sequence(keys))


@evaluator.register
def _subscript(node: cst.Subscript, machine: Machine) -> Value:
    owner, site = machine.usable(evaluate(node.value, machine)), machine.site(node)
    first = node.slice[0].slice
    if type(first) is cst.Slice and len(node.slice) == 1:
        bounds = [
            evaluate(bound, machine) if bound else constant(None, site)
            for bound in (first.lower, first.upper, first.step)
        ]
        return machine.for_each(owner, site, lambda atom: _slice(machine, atom, bounds, site))
    key = key_of(machine, node)
    return machine.for_each(owner, site, lambda atom: _index(machine, atom, key, site))


def _index(machine: Machine, owner: Atom, key: Value, site: Site) -> Value:
    match owner:
        case DictLog():
            return containers.look_up(machine, owner, key, None, site)
        case Kernel():
            return launcher(machine, owner)
        case Unknown() if "triton" in owner.name.split(".") and not machine.inside:
            return launcher(machine, Kernel(None))
        case Instance() if found := member(machine, owner.of, "__getitem__", owner, site):
            return call(machine, found, Arguments([key]), site)
        case Items() | Instance():
            items = containers.items_of(machine, just(owner))
            return machine.for_each(
                key, site, lambda at: containers.item_at(machine, items, at, site)
            )
    return unknown(site)


def _slice(machine: Machine, owner: Atom, bounds: list[Value], site: Site) -> Value:
    values = containers.fixed(machine, owner) if isinstance(owner, Items) else None
    limits = [
        atom.value
        for atom in map(machine.only, bounds)
        if isinstance(atom, Constant) and isinstance(atom.value, int | None)
    ]
    if values is None or len(limits) < len(bounds) or limits[-1] == 0:
        return unknown(site)
    return just(machine.sequence(values[slice(*limits)]))
