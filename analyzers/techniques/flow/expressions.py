"""What each kind of expression evaluates to."""

import ast
import builtins
from functools import lru_cache

import libcst as cst

from mirror.analyzers.techniques.flow import containers, operators
from mirror.analyzers.techniques.flow.assignment import assign
from mirror.analyzers.techniques.flow.attributes import get_attribute
from mirror.analyzers.techniques.flow.calls import call
from mirror.analyzers.techniques.flow.functions import define
from mirror.analyzers.techniques.flow.guards import ALWAYS, Guard
from mirror.analyzers.techniques.flow.machine import Machine, constant, evaluate, evaluator, unknown
from mirror.analyzers.techniques.flow.subscripts import binary
from mirror.analyzers.techniques.flow.values import Arguments, DictLog, Unknown, Value, just, merge
from mirror.analyzers.techniques.syntax import Site

_KEYWORDS = {"True": True, "False": False, "None": None}
_NEGATED = {cst.NotIn, cst.GreaterThanEqual, cst.LessThanEqual, cst.NotEqual, cst.IsNot}
_value_of = lru_cache(maxsize=4096)(ast.literal_eval)


@evaluator.register
def _name(node: cst.Name, machine: Machine) -> Value:
    machine.spend()
    name = node.value
    if name in _KEYWORDS:
        return constant(_KEYWORDS[name], machine.site(node))
    value = machine.frames[-1].scope.find(name)
    if value is None or (name in machine.hidden and value is machine.module.names.get(name)):
        return just(Unknown(machine.site(node), name if name in vars(builtins) else ""))
    if len(value) == 1:
        return value
    return machine.bounded(machine.possible(value), machine.site(node))


@evaluator.register
def _literal(node: cst.Integer | cst.Float | cst.SimpleString, machine: Machine) -> Value:
    machine.spend()
    if len(node.value) > operators.MAX_STRING:
        return unknown(machine.site(node))
    return just(operators.scalar(_value_of(node.value), machine.site(node)))


@evaluator.register
def _formatted(node: cst.FormattedString, machine: Machine) -> Value:
    site = machine.site(node)
    parts = []
    for part in node.parts:
        if isinstance(part, cst.FormattedStringExpression):
            value = evaluate(part.expression, machine)
            plain = not (part.conversion or part.format_spec or part.equal)
        else:
            text = cst.ensure_type(part, cst.FormattedStringText).value
            value = just(operators.scalar(text, site))
            plain = not set(text[: operators.MAX_STRING]) & set("\\{}")
        parts.append(value if plain else unknown(site))
    return operators.compute(machine, lambda *texts: "".join(map(str, texts)), parts, site)


@evaluator.register
def _display(node: cst.Tuple | cst.List | cst.Set, machine: Machine) -> Value:
    result = machine.sequence(())
    result.mutable = type(node) is cst.List
    for element in node.elements:
        machine.spend()
        value = evaluate(element.value, machine)
        if type(element) is cst.StarredElement:
            containers.extend(machine, result, containers.items_of(machine, value))
        else:
            result.items.append((ALWAYS, value))
    return just(result)


@evaluator.register
def _dict(node: cst.Dict, machine: Machine) -> Value:
    table = DictLog()
    for element in node.elements:
        if isinstance(element, cst.DictElement):
            key = evaluate(element.key, machine)
            containers.put(machine, table, key, evaluate(element.value, machine))
        else:
            source = evaluate(element.value, machine)
            containers.update(machine, table, source, machine.site(element))
    return just(table)


@evaluator.register
def _attribute(node: cst.Attribute, machine: Machine) -> Value:
    owner = evaluate(node.value, machine)
    return get_attribute(machine, owner, node.attr.value, machine.site(node))


@evaluator.register
def _call(node: cst.Call, machine: Machine) -> Value:
    target = evaluate(node.func, machine)
    arguments = Arguments([], {})
    for argument in node.args:
        machine.spend()
        value = evaluate(argument.value, machine)
        if argument.keyword:
            arguments.keywords[argument.keyword.value] = value
        elif argument.star:
            spread = containers.as_keywords if argument.star == "**" else _spread
            arguments = arguments.followed_by(spread(machine, value, machine.site(argument.value)))
        elif not arguments.more_positional:
            arguments.positional.append(value)
    return call(machine, target, arguments, machine.site(node))


def _spread(machine: Machine, value: Value, site: Site) -> Arguments:
    sequence = containers.items_of(machine, value)
    slots, lengths = containers.layout(machine, sequence)
    if sequence.open or len(lengths) != 1:
        return Arguments(more_positional=Unknown(site))
    return Arguments(slots)


@evaluator.register
def _binary(node: cst.BinaryOperation, machine: Machine) -> Value:
    left, right = evaluate(node.left, machine), evaluate(node.right, machine)
    return binary(machine, operators.operator_name(node.operator), left, right, machine.site(node))


@evaluator.register
def _unary(node: cst.UnaryOperation, machine: Machine) -> Value:
    value, site = evaluate(node.expression, machine), machine.site(node)
    if isinstance(node.operator, cst.Not):
        return operators.boolean(~operators.truth(machine, value), site)
    function = operators.ARITHMETIC[operators.operator_name(node.operator)]
    return operators.compute(machine, function, [value], site)


@evaluator.register
def _boolean(node: cst.BooleanOperation, machine: Machine) -> Value:
    left = evaluate(node.left, machine)
    goes_on = operators.truth(machine, left)
    if isinstance(node.operator, cst.Or):
        goes_on = ~goes_on
    with machine.under(~goes_on):
        stopped = machine.options(left)
    return merge(stopped + _evaluate_under(machine, goes_on, node.right)) or left


@evaluator.register
def _conditional(node: cst.IfExp, machine: Machine) -> Value:
    holds = operators.truth(machine, evaluate(node.test, machine))
    chosen = _evaluate_under(machine, holds, node.body)
    return merge(chosen + _evaluate_under(machine, ~holds, node.orelse))


def _evaluate_under(machine: Machine, guard: Guard, node: cst.BaseExpression) -> Value:
    with machine.under(guard):
        return machine.options(evaluate(node, machine)) if machine.path else ()


@evaluator.register
def _comparison(node: cst.Comparison, machine: Machine) -> Value:
    holds = ALWAYS
    left = evaluate(node.left, machine)
    for link in node.comparisons:
        right = evaluate(link.comparator, machine)
        holds &= _compare(machine, link.operator, left, right)
        left = right
    return operators.boolean(holds, machine.site(node))


def _compare(machine: Machine, operator: cst.BaseCompOp, left: Value, right: Value) -> Guard:
    kind = type(operator)
    if kind in (cst.In, cst.NotIn):
        holds = containers.contains(machine, right, left)
    elif kind in (cst.LessThan, cst.GreaterThanEqual):
        holds = operators.less(machine, left, right)
    elif kind in (cst.GreaterThan, cst.LessThanEqual):
        holds = operators.less(machine, right, left)
    else:
        holds = operators.equal(machine, left, right)
    return ~holds if kind in _NEGATED else holds


@evaluator.register
def _lambda(node: cst.Lambda, machine: Machine) -> Value:
    return just(define(machine, node))


@evaluator.register
def _walrus(node: cst.NamedExpr, machine: Machine) -> Value:
    value = evaluate(node.value, machine)
    assign(machine, node.target, value)
    return value


@evaluator.register
def _await(node: cst.Await, machine: Machine) -> Value:
    return evaluate(node.expression, machine)


@evaluator.register
def _yield(node: cst.Yield, machine: Machine) -> Value:
    frame = machine.frame
    frame.yielded = frame.yielded or machine.sequence(())
    if isinstance(node.value, cst.From):
        more = containers.items_of(machine, evaluate(node.value.item, machine))
    else:
        more = machine.sequence([evaluate(node.value, machine)] if node.value else [])
    containers.extend(machine, frame.yielded, more)
    frame.yielded.open |= frame.repetition is not machine.repetition
    return unknown(machine.site(node))
