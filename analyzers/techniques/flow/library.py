"""Models of the built-in and library functions that parameters pass through.

A model returns None when it cannot tell, and the result is then known only at run time.
"""

import itertools
import math
from collections.abc import Callable
from typing import TypeAlias

from mirror.analyzers.techniques.flow.containers import (
    any_item,
    as_table,
    fixed,
    items_of,
    layout,
    update,
)
from mirror.analyzers.techniques.flow.guards import Guard
from mirror.analyzers.techniques.flow.machine import Machine, constant, unknown
from mirror.analyzers.techniques.flow.operators import boolean, compute, truth
from mirror.analyzers.techniques.flow.values import (
    Arguments,
    Constant,
    Items,
    Partial,
    Table,
    Value,
    just,
)
from mirror.analyzers.techniques.syntax import Site

#: A longer range is a loop of unknown length.
MAX_RANGE = 64

LibraryModel: TypeAlias = Callable[[Machine, Arguments, Site], Value | None]
MODELS: dict[str, LibraryModel] = {}


def models(*names: str) -> Callable[[LibraryModel], LibraryModel]:
    def register(model: LibraryModel) -> LibraryModel:
        MODELS.update(dict.fromkeys(names, model))
        return model

    return register


def pure(function: Callable[..., object]) -> LibraryModel:
    def model(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
        if arguments.keywords or arguments.more_positional or arguments.more_keywords:
            return None
        return compute(machine, function, arguments.positional, site)

    return model


MODELS.update(
    {
        "abs": pure(abs),
        "float": pure(float),
        "int": pure(int),
        "round": pure(lambda number: round(number)),
        "str": pure(str),
        "math.ceil": pure(math.ceil),
        "math.floor": pure(math.floor),
        "math.gcd": pure(math.gcd),
        "math.log2": pure(math.log2),
        "math.sqrt": pure(math.sqrt),
    }
)


def _extreme(function: Callable[..., object]) -> LibraryModel:
    def model(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
        if len(arguments.positional) != 1 or arguments.more_positional:
            return pure(function)(machine, arguments, site)
        candidates = items_of(machine, arguments.positional[0])
        values = fixed(machine, candidates)
        if values and len(values) > 1 and not arguments.keywords:
            return compute(machine, function, values, site)
        return any_item(machine, candidates, site)

    return model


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
        if rest:
            return machine.for_each(
                rest[0],
                site,
                lambda atom: (
                    expand([*bounds, atom.value], rest[1:])
                    if isinstance(atom, Constant) and isinstance(atom.value, int)
                    else unknown(site)
                ),
            )
        if bounds[2:] == [0] or range(*bounds)[MAX_RANGE:]:
            return unknown(site)
        return just(machine.sequence(constant(number, site) for number in range(*bounds)))

    # A kernel's loops decide no parameter, so unrolling them would only cost time.
    if machine.inside or arguments.more_positional or not 1 <= len(arguments.positional) <= 3:
        return None
    return expand([], arguments.positional)


@models("list", "tuple", "iter")
def _list(machine: Machine, arguments: Arguments, site: Site) -> Value:
    return just(items_of(machine, arguments.get(0) or ()))


@models("set", "frozenset", "sorted")
def _reordered(machine: Machine, arguments: Arguments, site: Site) -> Value:
    sequence = items_of(machine, arguments.get(0) or ())
    sequence.open |= bool(sequence.items)
    return just(sequence)


@models("reversed")
def _reversed(machine: Machine, arguments: Arguments, site: Site) -> Value:
    sequence = items_of(machine, arguments.get(0) or ())
    sequence.items.reverse()
    return just(sequence)


@models("next", "random.choice")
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
    columns = [column for each in sequences if (column := fixed(machine, each)) is not None]
    if arguments.more_positional or len(columns) < len(sequences):
        return None
    return just(
        machine.sequence(just(machine.sequence(row)) for row in zip(*columns, strict=False))
    )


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
    table = Table()
    keywords = just(as_table(arguments.keywords, arguments.more_keywords, site))
    for source in (*arguments.positional, keywords):
        update(machine, table, source, site)
    return just(table)


@models("copy.copy", "copy.deepcopy")
def _copy(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    original = machine.only(arguments.get(0))
    if isinstance(original, Table):
        return _dict(machine, arguments, site)
    return _list(machine, arguments, site) if isinstance(original, Items) else None


@models("functools.partial")
def _partial(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    if not arguments.positional:
        return None
    target, *rest = arguments.positional
    bound = Arguments(rest, arguments.keywords, arguments.more_positional, arguments.more_keywords)
    return just(Partial(target, bound))


@models("os.environ.get", "os.getenv")
def _getenv(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    default = arguments.get(1, "default")
    return machine.one_of((default, unknown(site))) if default else None


@models("print", "isinstance", "callable", "hasattr", "id", "type", "repr")
def _inspect(machine: Machine, arguments: Arguments, site: Site) -> Value:
    """These never call what they are given."""
    return unknown(site)
