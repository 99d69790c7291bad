"""Defining and entering the functions that a file holds."""

import libcst as cst

from mirror.analyzers.techniques.flow.containers import as_table, or_else
from mirror.analyzers.techniques.flow.machine import (
    Frame,
    Machine,
    OverBudget,
    constant,
    evaluate,
    unknown,
)
from mirror.analyzers.techniques.flow.values import Arguments, Function, Scope, Value, just, within
from mirror.analyzers.techniques.syntax import Site

MAX_CALL_DEPTH = 30


def define(machine: Machine, node: cst.FunctionDef | cst.Lambda) -> Function:
    closure = machine.frame.scope
    while closure.is_class and closure.parent:
        closure = closure.parent
    function = Function(node, machine.site(node), closure, {})
    for parameter in function.parameters:
        machine.spend()
        if parameter.default:
            function.defaults[parameter.name.value] = evaluate(parameter.default, machine)
    return function


def match_parameters(
    machine: Machine, function: Function, arguments: Arguments, site: Site
) -> dict[str, Value]:
    """Gives each parameter its argument, its default, or what an unknown `*` or `**` may hold."""
    signature = function.node.params
    by_position = len(signature.posonly_params) + len(signature.params)
    keywords = dict(arguments.keywords)
    bound: dict[str, Value] = {}
    machine.spend(len(function.parameters) + len(keywords))
    for position, parameter in enumerate(function.parameters):
        name = parameter.name.value
        if position < min(by_position, len(arguments.positional)):
            bound[name] = arguments.positional[position]
            continue
        hidden = arguments.more_keywords or arguments.more_positional
        fallbacks = [function.defaults[name]] if name in function.defaults else []
        if hidden or not fallbacks:
            fallbacks.append(unknown(hidden.site if hidden else site))
        bound[name] = or_else(keywords.pop(name, ()), machine.one_of(fallbacks))
    if isinstance(signature.star_arg, cst.Param):
        rest = machine.sequence(arguments.positional[by_position:])
        rest.open = arguments.more_positional is not None
        bound[signature.star_arg.name.value] = just(rest)
    if signature.star_kwarg:
        table = as_table(keywords, arguments.more_keywords, site)
        bound[signature.star_kwarg.name.value] = just(table)
    return bound


def call_function(machine: Machine, function: Function, arguments: Arguments, site: Site) -> Value:
    active = sum(frame.function is function for frame in machine.frames)
    if active > 1:
        return unknown(site)
    if active:
        # A recursion's depth is not followed, so its second level stands for all the rest.
        anything = machine.one_of
        arguments = Arguments(
            [anything((value, unknown(site))) for value in arguments.positional],
            {name: anything((value, unknown(site))) for name, value in arguments.keywords.items()},
            arguments.more_positional,
            arguments.more_keywords,
        )
    scope = Scope(function.closure, match_parameters(machine, function, arguments, site))
    return enter(machine, function, scope)


def enter(machine: Machine, function: Function, scope: Scope) -> Value:
    if len(machine.frames) > MAX_CALL_DEPTH:
        raise OverBudget(f"stopped at calls more than {MAX_CALL_DEPTH} deep")
    node, site = function.node, function.site
    machine.called.add(site.code)
    if machine.inside and node not in machine.inside.bodies:
        machine.inside.bodies.append(node)
    frame = Frame(site.chunk, scope, function, machine.repetition, machine.path, site.statement)
    machine.frames.append(frame)
    if isinstance(node, cst.Lambda):
        result = evaluate(node.body, machine)
    else:
        machine.take(node)
        machine.run(node.body.body)
        frame.returned += within(machine.path, constant(None, site))
        machine.path |= frame.left
        result = just(frame.yielded) if frame.yielded else machine.bounded(frame.returned, site)
    machine.frames.pop()
    return result
