"""Branches, definitions, imports and the other statements that are not loops or assignments."""

import libcst as cst
from libcst.helpers import get_full_name_for_node

from mirror.analyzers.techniques.flow.assignment import assign
from mirror.analyzers.techniques.flow.calls import call
from mirror.analyzers.techniques.flow.functions import define
from mirror.analyzers.techniques.flow.guards import ALWAYS, NEVER, Guard, any_of
from mirror.analyzers.techniques.flow.machine import Machine, constant, evaluate, executor, unknown
from mirror.analyzers.techniques.flow.operators import equal, truth
from mirror.analyzers.techniques.flow.values import (
    Arguments,
    Class,
    Function,
    Scope,
    Unknown,
    Value,
    just,
)
from mirror.analyzers.techniques.syntax import walk

_BINDINGS = {
    "staticmethod": "staticmethod",
    "classmethod": "classmethod",
    "property": "property",
    "functools.cached_property": "property",
}


@executor.register
def _line(node: cst.SimpleStatementLine, machine: Machine) -> None:
    machine.run(node.body)


@executor.register
def _expression(node: cst.Expr, machine: Machine) -> None:
    evaluate(node.value, machine)


@executor.register
def _if(node: cst.If, machine: Machine) -> None:
    holds = truth(machine, evaluate(node.test, machine))
    with machine.under(holds):
        machine.take(node)
        machine.run(node.body.body)
    with machine.under(~holds):
        machine.take(node, side=False)
        machine.run([node.orelse] if node.orelse else [])


@executor.register
def _else(node: cst.Else, machine: Machine) -> None:
    machine.run(node.body.body)


@executor.register
def _match(node: cst.Match, machine: Machine) -> None:
    subject = evaluate(node.subject, machine)
    unmatched = ALWAYS
    for case in node.cases:
        with machine.under(unmatched):
            holds = _matches(machine, case.pattern, subject)
            if case.guard:
                holds &= truth(machine, evaluate(case.guard, machine))
            with machine.under(holds):
                machine.run(case.body.body)
        unmatched &= ~holds


def _matches(machine: Machine, pattern: cst.MatchPattern, subject: Value) -> Guard:
    if isinstance(pattern, cst.MatchValue | cst.MatchSingleton):
        return equal(machine, subject, evaluate(pattern.value, machine))
    if isinstance(pattern, cst.MatchOr):
        return any_of(_matches(machine, choice.pattern, subject) for choice in pattern.patterns)
    if isinstance(pattern, cst.MatchAs):
        if pattern.name:
            machine.bind(pattern.name.value, subject)
        return _matches(machine, pattern.pattern, subject) if pattern.pattern else ALWAYS
    for part in walk(pattern):
        machine.spend()
        if isinstance(part, cst.MatchAs | cst.MatchStar) and part.name:
            machine.bind(part.name.value, unknown(machine.site(part)))
    return machine.questions.ask()


@executor.register
def _return(node: cst.Return, machine: Machine) -> None:
    value = evaluate(node.value, machine) if node.value else constant(None, machine.site(node))
    machine.frame.returned += machine.options(value)
    machine.frame.left |= machine.path
    machine.path = NEVER


@executor.register
def _raise(node: cst.Raise, machine: Machine) -> None:
    machine.fail(ALWAYS)


@executor.register
def _assert(node: cst.Assert, machine: Machine) -> None:
    machine.fail(~truth(machine, evaluate(node.test, machine)))


@executor.register
def _try(node: cst.Try | cst.TryStar, machine: Machine) -> None:
    entered, raised_before = machine.path, machine.raised
    machine.raised = NEVER
    if node.handlers:
        # Anything in the body may raise. Such runs are taken to do so at its start.
        machine.fail(machine.questions.ask())
    machine.run(node.body.body)
    unhandled, machine.raised = machine.raised, raised_before
    machine.run([node.orelse] if node.orelse else [])
    finished = machine.path
    for handler in node.handlers:
        caught = ALWAYS if handler is node.handlers[-1] else machine.questions.ask()
        machine.path, unhandled = unhandled & caught, unhandled & ~caught
        if handler.name:
            assign(machine, handler.name.name, unknown(machine.site(handler)))
        machine.run(handler.body.body)
        finished |= machine.path
    machine.raised |= unhandled
    machine.path = entered
    machine.run(node.finalbody.body.body if node.finalbody else [])
    machine.path &= finished


@executor.register
def _with(node: cst.With, machine: Machine) -> None:
    for item in node.items:
        evaluate(item.item, machine)
        if item.asname:
            assign(machine, item.asname.name, unknown(machine.site(item)))
    machine.run(node.body.body)


@executor.register
def _import(node: cst.Import, machine: Machine) -> None:
    for alias in node.names:
        name = alias.evaluated_name if alias.asname else alias.evaluated_name.partition(".")[0]
        machine.bind(alias.evaluated_alias or name, just(Unknown(machine.site(alias), name)))


@executor.register
def _import_from(node: cst.ImportFrom, machine: Machine) -> None:
    if isinstance(node.names, cst.ImportStar):
        return
    module = get_full_name_for_node(node.module) if node.module else ""
    for alias in node.names:
        name = f"{'.' * len(node.relative)}{module}.{alias.evaluated_name}"
        imported = just(Unknown(machine.site(alias), name))
        machine.bind(alias.evaluated_alias or alias.evaluated_name, imported)


@executor.register
def _function(node: cst.FunctionDef, machine: Machine) -> None:
    function = define(machine, node)
    value = just(function)
    for decorator in reversed(node.decorators):
        wrapper = evaluate(decorator.decorator, machine)
        atom = machine.only(wrapper)
        if isinstance(atom, Unknown) and atom.name in _BINDINGS:
            function.binding = _BINDINGS[atom.name]
        else:
            value = call(machine, wrapper, Arguments([value]), machine.site(decorator))
    machine.bind(node.name.value, value)


@executor.register
def _class(node: cst.ClassDef, machine: Machine) -> None:
    parents = [atom for base in node.bases for atom in machine.atoms(evaluate(base.value, machine))]
    bases = [parent for parent in parents if isinstance(parent, Class)]
    fields = [name for base in bases for name in base.fields] + [
        small.target.value
        for line in node.body.body
        for small in (line.body if isinstance(line, cst.SimpleStatementLine) else [line])
        if isinstance(small, cst.AnnAssign) and isinstance(small.target, cst.Name)
    ]
    machine.spend(len(fields))
    frame, outside = machine.frame, machine.frame.scope
    frame.scope = Scope(outside, is_class=True)
    defined = Class(bases, frame.scope.names, list(dict.fromkeys(fields)))
    machine.run(node.body.body)
    frame.scope = outside
    for value in defined.attributes.values():
        for _, atom in value:
            if isinstance(atom, Function):
                atom.owner = defined
    machine.bind(node.name.value, just(defined))
