"""Models of the built-in and library functions that parameters pass through.

A model returns None when it cannot tell, and the result is then known only at run time.
"""

import itertools
import math
from collections.abc import Callable
from typing import TypeAlias, TypeVar

import libcst as cst

from mirror.analyzers.techniques.flow.containers import (
    any_item,
    fixed,
    items_of,
    layout,
    or_else,
    update_from_call,
)
from mirror.analyzers.techniques.flow.guards import Guard, any_of
from mirror.analyzers.techniques.flow.machine import Machine, constant, unknown
from mirror.analyzers.techniques.flow.operators import boolean, compute, truth
from mirror.analyzers.techniques.flow.values import (
    Arguments,
    Atom,
    Constant,
    DictLog,
    Items,
    Partial,
    Value,
    just,
    merge,
    within,
)
from mirror.analyzers.techniques.syntax import Site

#: A longer range is a loop of unknown length.
MAX_RANGE = 64

LibraryModel: TypeAlias = Callable[[Machine, Arguments, Site], Value | None]
MODELS: dict[str, LibraryModel] = {}
_Model = TypeVar("_Model", bound=LibraryModel)


def models(*names: str) -> Callable[[_Model], _Model]:
    def register(model: _Model) -> _Model:
        MODELS.update(dict.fromkeys(names, model))
        return model

    return register


def pure(function: Callable[..., object]) -> LibraryModel:
    def model(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
        if arguments.keywords or arguments.more_positional or arguments.more_keywords:
            return None
        return compute(machine, function, arguments.positional, site)

    return model


MODELS.update({function.__name__: pure(function) for function in (abs, float, int, str)})
MODELS["round"] = pure(lambda number: round(number))
for _name in ("ceil", "floor", "gcd", "log2", "sqrt"):
    MODELS[f"math.{_name}"] = pure(getattr(math, _name))


def _extreme(function: Callable[..., object]) -> LibraryModel:
    def model(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
        if len(arguments.positional) != 1 or arguments.more_positional:
            return pure(function)(machine, arguments, site)
        candidates = items_of(machine, arguments.positional[0])
        default = arguments.keywords.get("default")
        if candidates.open or "key" in arguments.keywords:
            return machine.one_of(filter(None, (any_item(machine, candidates, site), default)))
        best: Value = ()
        for guard, item in candidates.items:
            with machine.under(guard):
                operands = [or_else(best, item), item]
                better = machine.options(compute(machine, function, operands, site))
            best = merge(within(~guard, best) + better)
        return _or_default(machine, best, default, site)

    return model


def _or_default(machine: Machine, found: Value, default: Value | None, site: Site) -> Value:
    """Runs that found nothing take the default, and raise if there is none."""
    if found and not default:
        machine.fail(~any_of(guard for guard, _ in found))
    return machine.bounded(or_else(found, default or ()), site)


MODELS.update({"min": _extreme(min), "max": _extreme(max)})


@models("bool")
def _bool(machine: Machine, arguments: Arguments, site: Site) -> Value:
    return boolean(truth(machine, arguments.get(0) or ()), site)


@models("len")
def _len(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    sequence = items_of(machine, arguments.get(0) or unknown(site))
    if sequence.open:
        return None
    return tuple((guard, Constant(n, site)) for n, guard in layout(machine, sequence)[1].items())


@models("range")
def _range(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    def expand(bounds: list[int], rest: list[Value]) -> Value:
        def with_bound(atom: Atom) -> Value:
            if isinstance(atom, Constant) and isinstance(atom.value, int):
                return expand([*bounds, atom.value], rest[1:])
            return unknown(site)

        if rest:
            return machine.for_each(rest[0], site, with_bound)
        if bounds[2:] == [0] or range(*bounds)[MAX_RANGE:]:
            return unknown(site)
        return just(machine.sequence(constant(number, site) for number in range(*bounds)))

    # A kernel's loops decide no parameter, so unrolling them would only cost time.
    if machine.inside or arguments.more_positional or not 1 <= len(arguments.positional) <= 3:
        return None
    return expand([], arguments.positional)


@models("tuple", "iter")
def _tuple(machine: Machine, arguments: Arguments, site: Site) -> Value:
    return just(items_of(machine, arguments.get(0) or ()))


@models("list")
def _list(machine: Machine, arguments: Arguments, site: Site) -> Value:
    sequence = items_of(machine, arguments.get(0) or ())
    sequence.mutable = True
    return just(sequence)


@models("sorted")
def _sorted(machine: Machine, arguments: Arguments, site: Site) -> Value:
    sequence = items_of(machine, arguments.get(0) or ())
    numbered: list[tuple[int, Guard, Value]] = []
    for present, item in sequence.items:
        for guard, atom in within(present, item):
            if isinstance(atom, Constant) and isinstance(atom.value, int):
                numbered.append((atom.value, guard, just(atom)))
            else:
                return _reordered(machine, arguments, site)
    reverse = truth(machine, arguments.keywords.get("reverse", ()))
    if "key" in arguments.keywords or (reverse and machine.path & ~reverse):
        return _reordered(machine, arguments, site)
    numbered.sort(key=lambda entry: entry[0], reverse=bool(reverse))
    sequence.items = [(guard, item) for _, guard, item in numbered]
    sequence.mutable = True
    return just(sequence)


@models("set", "frozenset")
def _reordered(machine: Machine, arguments: Arguments, site: Site) -> Value:
    sequence = items_of(machine, arguments.get(0) or ())
    sequence.open |= bool(sequence.items)
    return just(sequence)


@models("reversed")
def _reversed(machine: Machine, arguments: Arguments, site: Site) -> Value:
    sequence = items_of(machine, arguments.get(0) or ())
    sequence.items.reverse()
    return just(sequence)


@models("next")
def _next(machine: Machine, arguments: Arguments, site: Site) -> Value:
    # An iterator that has a name may have been advanced already.
    match site.node:
        case cst.Call(args=[cst.Arg(value=cst.GeneratorExp() | cst.Call()), *_]):
            sequence = items_of(machine, arguments.get(0) or ())
            if not sequence.open:
                first = next(iter(layout(machine, sequence)[0]), ())
                return _or_default(machine, first, arguments.get(1), site)
    return _pick(machine, arguments, site)


@models("random.choice")
def _pick(machine: Machine, arguments: Arguments, site: Site) -> Value:
    picked = any_item(machine, items_of(machine, arguments.get(0) or ()), site)
    return machine.one_of([picked, *arguments.positional[1:]])


@models("enumerate")
def _enumerate(machine: Machine, arguments: Arguments, site: Site) -> Value:
    sequence = items_of(machine, arguments.get(0) or ())
    counted = fixed(machine, sequence) is not None and arguments.get(1, "start") is None
    sequence.items = [
        (guard, just(machine.sequence((constant(n, site) if counted else unknown(site), item))))
        for n, (guard, item) in enumerate(sequence.items)
    ]
    return just(sequence)


@models("zip")
def _zip(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    sequences = [items_of(machine, value) for value in arguments.positional]
    columns = [column for items in sequences if (column := fixed(machine, items)) is not None]
    if arguments.more_positional or len(columns) < len(sequences):
        return None
    rows = (just(machine.sequence(row)) for row in zip(*columns, strict=False))
    return just(machine.sequence(rows))


@models("itertools.product")
def _product(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    if arguments.more_positional or arguments.keywords:
        return None
    factors = [items_of(machine, value) for value in arguments.positional]
    result = Items([], any(factor.open for factor in factors), machine.repetition)
    for row in itertools.product(*(factor.items for factor in factors)):
        present: Guard = machine.path
        for guard, _ in row:
            present &= guard
        result.items.append((present, just(machine.sequence(item for _, item in row))))
    return just(result)


@models("dict", "collections.OrderedDict")
def _dict(machine: Machine, arguments: Arguments, site: Site) -> Value:
    table = DictLog()
    update_from_call(machine, table, arguments, site)
    return just(table)


@models("functools.partial")
def _partial(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    if not arguments.positional:
        return None
    target, *rest = arguments.positional
    bound = Arguments(rest, arguments.keywords, arguments.more_positional, arguments.more_keywords)
    return just(Partial(target, bound))


# These never call what they are given.
@models("print", "isinstance", "callable", "hasattr", "id", "type", "repr")
# Another language's kernel launches none of Triton's, so its body is not followed.
@models("cutlass.cute.kernel", "cutlass.cute.jit", "tilelang.language.prim_func")
def _not_followed(machine: Machine, arguments: Arguments, site: Site) -> Value:
    return unknown(site)
