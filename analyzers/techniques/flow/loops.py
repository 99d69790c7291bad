"""Loops and comprehensions: unrolled when their items are known, and summarised otherwise."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

import libcst as cst

from mirror.analyzers.techniques.flow import containers
from mirror.analyzers.techniques.flow.assignment import assign, feeds_itself
from mirror.analyzers.techniques.flow.guards import NEVER, Guard
from mirror.analyzers.techniques.flow.library import MAX_RANGE
from mirror.analyzers.techniques.flow.machine import Machine, evaluate, evaluator, executor, unknown
from mirror.analyzers.techniques.flow.operators import truth
from mirror.analyzers.techniques.flow.values import Constant, DictLog, Items, Scope, Value, just
from mirror.analyzers.techniques.syntax import statements_in


@contextmanager
def repeating(machine: Machine) -> Iterator[None]:
    """Marks code that runs an unknown number of times."""
    outer, machine.repetition = machine.repetition, object()
    yield
    machine.repetition = outer


@contextmanager
def _loop(machine: Machine, node: cst.For | cst.While) -> Iterator[None]:
    frame = machine.frame
    outer = frame.broke, frame.continued
    frame.broke = frame.continued = NEVER
    yield
    broke = frame.broke
    frame.broke, frame.continued = outer
    machine.run([node.orelse] if node.orelse else [])
    machine.path |= broke


def _iterate(machine: Machine, node: cst.For | cst.While, guard: Guard, item: Value = ()) -> None:
    machine.spend()
    with machine.under(guard):
        if isinstance(node, cst.For):
            assign(machine, node.target, item)
        machine.run(node.body.body)
        machine.path |= machine.frame.continued
        machine.frame.continued = NEVER


def _summarise(machine: Machine, node: cst.For | cst.While, once: Callable[[], None]) -> None:
    """Stands for any number of iterations: what builds on itself becomes unknown."""
    scope = machine.frame.scope
    carried = False
    assignments = _assignments(node)
    machine.spend(len(assignments))
    for name, statement, feeds in assignments:
        old = scope.find(name) or ()
        if feeds and old and not any(isinstance(atom, Items | DictLog) for _, atom in old):
            machine.bind(name, unknown(machine.site(statement)))
        else:
            carried |= any(isinstance(atom, Constant) for _, atom in old)
    with repeating(machine):
        once()
        if carried and not machine.inside:
            once()  # to see what one iteration leaves for the next


@lru_cache(maxsize=1024)
def _assignments(loop: cst.CSTNode) -> list[tuple[str, cst.CSTNode, bool]]:
    found: list[tuple[str, cst.CSTNode, bool]] = []
    for node in statements_in(loop):
        if isinstance(node, cst.Assign | cst.AugAssign):
            whole = node.target if isinstance(node, cst.AugAssign) else node.targets[0].target
            parts = [part.value for part in whole.elements] if isinstance(whole, cst.Tuple) else []
            names = (part for part in parts or [whole] if isinstance(part, cst.Name))
            found += ((name.value, node, feeds_itself(node, name)) for name in names)
    return found


@executor.register
def _for(node: cst.For, machine: Machine) -> None:
    sequence = containers.items_of(machine, machine.usable(evaluate(node.iter, machine)))
    site = machine.site(node.iter)

    def once() -> None:
        item = containers.any_item(machine, sequence, site)
        _iterate(machine, node, machine.questions.ask(), item)

    with _loop(machine, node):
        if sequence.open:
            _summarise(machine, node, once)
        else:
            for guard, item in sequence.items:
                _iterate(machine, node, guard, item)


@executor.register
def _while(node: cst.While, machine: Machine) -> None:
    def holds() -> Guard:
        return truth(machine, evaluate(node.test, machine))

    with _loop(machine, node):
        for _ in range(MAX_RANGE):
            before, going = machine.path, holds()
            if not machine.path & going:
                return
            if machine.path & ~going:
                break
            _iterate(machine, node, going)
            if machine.path is not before:
                break
        _summarise(machine, node, lambda: _iterate(machine, node, holds()))
        if isinstance(node.test, cst.Name) and node.test.value == "True":
            machine.path = NEVER


@executor.register
def _break(node: cst.Break, machine: Machine) -> None:
    machine.frame.broke |= machine.path
    machine.path = NEVER


@executor.register
def _continue(node: cst.Continue, machine: Machine) -> None:
    machine.frame.continued |= machine.path
    machine.path = NEVER


@evaluator.register
def _list(node: cst.ListComp | cst.GeneratorExp | cst.SetComp, machine: Machine) -> Value:
    result = machine.sequence(())
    result.open = isinstance(node, cst.SetComp)
    result.mutable = isinstance(node, cst.ListComp)

    def add() -> None:
        containers.extend(machine, result, machine.sequence([evaluate(node.elt, machine)]))

    _comprehend(machine, node.for_in, add)
    return just(result)


@evaluator.register
def _dict(node: cst.DictComp, machine: Machine) -> Value:
    table = DictLog()

    def add() -> None:
        containers.put(machine, table, evaluate(node.key, machine), evaluate(node.value, machine))

    _comprehend(machine, node.for_in, add)
    return just(table)


def _comprehend(machine: Machine, clause: cst.CompFor, add: Callable[[], None]) -> None:
    inner = clause.inner_for_in
    proceed = partial(_comprehend, machine, inner, add) if inner else add

    def visit(guard: Guard, item: Value) -> None:
        machine.spend()
        with machine.under(guard):
            assign(machine, clause.target, item)
            wanted = machine.path
            for condition in clause.ifs:
                wanted &= truth(machine, evaluate(condition.test, machine))
            with machine.under(wanted):
                if machine.path:
                    proceed()

    sequence = containers.items_of(machine, evaluate(clause.iter, machine))
    frame, outside = machine.frame, machine.frame.scope
    frame.scope = Scope(outside)
    for guard, item in sequence.items:
        visit(guard, item)
    if sequence.open:
        with repeating(machine):
            visit(machine.questions.ask(), unknown(machine.site(clause.iter)))
    frame.scope = outside
