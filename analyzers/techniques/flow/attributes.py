"""Attribute access, with the methods of lists and dicts."""

from collections.abc import Callable
from functools import partial

from mirror.analyzers.techniques.flow import containers
from mirror.analyzers.techniques.flow.calls import call, escape, member
from mirror.analyzers.techniques.flow.copies import copied
from mirror.analyzers.techniques.flow.guards import any_of
from mirror.analyzers.techniques.flow.launches import launcher
from mirror.analyzers.techniques.flow.library import models
from mirror.analyzers.techniques.flow.machine import Machine, constant, is_vague, unknown
from mirror.analyzers.techniques.flow.operators import MAX_STRING, compute, truth
from mirror.analyzers.techniques.flow.values import (
    Arguments,
    Atom,
    Class,
    Config,
    Constant,
    DictLog,
    Instance,
    Items,
    Kernel,
    Model,
    Partial,
    Unknown,
    Value,
    just,
)
from mirror.analyzers.techniques.syntax import Site

_PURE_METHODS: dict[str, Callable[..., object]] = {
    "bit_length": int.bit_length,
    "lower": str.lower,
    "strip": str.strip,
}
#: These methods of a torch module return the module.
_CHAINED_METHODS = {"to", "cuda", "eval", "train", "half", "float", "bfloat16", "requires_grad_"}


def get_attribute(machine: Machine, owner: Value, name: str, site: Site) -> Value:
    return machine.for_each(
        machine.usable(owner), site, lambda atom: _attribute(machine, atom, name, site)
    )


def _attribute(machine: Machine, owner: Atom, name: str, site: Site) -> Value:
    match owner:
        case Unknown() if 0 < len(owner.name) < MAX_STRING:
            return just(Unknown(site, f"{owner.name}.{name}"))
        case DictLog():
            return just(Model(partial(_dict_method, machine, owner, name)))
        case Items():
            return just(Model(partial(_list_method, machine, owner, name)))
        case Constant() if name in _PURE_METHODS:
            return just(Model(partial(_pure_method, machine, owner, name)))
        case Constant() if name == "value":  # of a `tl.constexpr` or an enum's member
            return just(owner)
        case Kernel() if name in ("run", "warmup"):
            return launcher(machine, owner)
        case Kernel() if name == "fn" and owner.wrappers:
            return just(Kernel(owner.function, owner.wrappers[1:]))
        case Config() if name == "kwargs":
            given = owner.arguments
            return just(containers.as_table(given.keywords, given.more_keywords, site))
        case Config() if name in owner.arguments.keywords:
            return owner.arguments.keywords[name]
        case Instance():
            return _instance_attribute(machine, owner, name, site)
        case Class():
            return _class_attribute(machine, owner, name, site)
    return unknown(site)


def _instance_attribute(machine: Machine, owner: Instance, name: str, site: Site) -> Value:
    own = machine.options(owner.attributes.get(name, ()))
    if not machine.path & ~any_of(guard for guard, _ in own):
        return own
    if found := containers.or_else(own, member(machine, owner.of, name, owner, site)):
        return found
    if name in _CHAINED_METHODS:
        return just(Model(lambda arguments, site: just(owner)))
    machine.escaped.append(owner)
    return unknown(site)


def _class_attribute(machine: Machine, owner: Class, name: str, site: Site) -> Value:
    found = member(machine, owner, name, None, site)
    if not found and name == "apply":  # of a `torch.autograd.Function`
        escape(machine, member(machine, owner, "backward", None, site), site)
        forward = member(machine, owner, "forward", None, site)
        return just(Partial(forward, Arguments([unknown(site)])))
    return found or unknown(site)


def set_attribute(machine: Machine, owner: Value, name: str, value: Value, site: Site) -> None:
    for guard, atom in machine.options(owner):
        with machine.under(guard):
            if isinstance(atom, Instance | Class):
                machine.store(atom.attributes, name, value)
            elif isinstance(atom, Config):
                machine.store(atom.arguments.keywords, name, value)
            else:
                escape(machine, value, site)


@models("getattr")
def _getattr(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    name = machine.only(arguments.get(1))
    if not isinstance(name, Constant) or is_vague(arguments.positional[0]):
        return None
    found = get_attribute(machine, arguments.positional[0], str(name.value), site)
    if any(isinstance(atom, Unknown) for atom in machine.atoms(found)):
        return machine.one_of([found, *arguments.positional[2:]])
    return found


@models("setattr")
def _setattr(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    name, value = machine.only(arguments.get(1)), arguments.get(2)
    if not isinstance(name, Constant) or value is None:
        return None
    set_attribute(machine, arguments.positional[0], str(name.value), value, site)
    return constant(None, site)


@models("super")
def _super(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    function = machine.frame.function
    if not (function and function.owner and function.parameters):
        return None
    instance = machine.only(machine.frame.scope.find(function.parameters[0].name.value))
    if not isinstance(instance, Instance):
        return None
    return just(Instance(Class(function.owner.bases, {}, []), instance.attributes))


@models("map")
def _map(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    if len(arguments.positional) != 2:
        return None
    function, source = arguments.positional
    result = containers.items_of(machine, source)
    if result.open:
        return None
    for position, (guard, item) in enumerate(result.items):
        with machine.under(guard):
            result.items[position] = (guard, call(machine, function, Arguments([item]), site))
    return just(result)


@models("filter")
def _filter(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    if len(arguments.positional) != 2:
        return None
    function, source = arguments.positional
    result = containers.items_of(machine, source)
    for position, (guard, item) in enumerate(result.items):
        with machine.under(guard):
            by_truth = isinstance(machine.only(function), Constant)
            verdict = item if by_truth else call(machine, function, Arguments([item]), site)
            result.items[position] = (truth(machine, verdict), item)
    return just(result)


def _pure_method(
    machine: Machine, owner: Constant, name: str, arguments: Arguments, site: Site
) -> Value:
    return compute(machine, _PURE_METHODS[name], [just(owner), *arguments.positional], site)


def _list_method(
    machine: Machine, owner: Items, name: str, arguments: Arguments, site: Site
) -> Value:
    if name == "copy":
        return copied(machine, just(owner), site, deep=False)
    if name == "reverse":
        machine.spend(len(owner.items))
        kept = [(guard & ~machine.path, item) for guard, item in owner.items]
        turned = [(guard & machine.path, item) for guard, item in reversed(owner.items)]
        owner.items = [(guard, item) for guard, item in kept + turned if guard]
        return constant(None, site)
    if name in ("append", "add", "insert"):
        containers.extend(machine, owner, machine.sequence(arguments.positional[-1:]))
    elif name in ("extend", "update"):
        containers.extend(machine, owner, containers.items_of(machine, arguments.get(0) or ()))
    if name in ("pop", "remove", "discard", "clear"):
        # Which items are gone is not followed, so none of them can be vouched for.
        owner.items = [(guard & ~machine.path, item) for guard, item in owner.items]
    if name not in ("append", "extend", "index", "count"):
        owner.open = True
    return unknown(site)


def _dict_method(
    machine: Machine, owner: DictLog, name: str, arguments: Arguments, site: Site
) -> Value:
    key = arguments.get(0)
    if key and name in ("get", "pop", "setdefault"):
        default = arguments.get(1) or constant(None, site)
        result = containers.look_up(machine, owner, key, default, site)
        if name != "get":
            containers.put(machine, owner, key, None if name == "pop" else result)
        return result
    if name == "update":
        containers.update_from_call(machine, owner, arguments, site)
        return constant(None, site)
    entries = containers.live_entries(machine, owner)
    if name == "copy":
        return just(DictLog(entries))
    if name == "clear":
        owner.entries += [entry._replace(guard=machine.path, value=None) for entry in entries]
    if name not in ("keys", "values", "items"):
        return unknown(site)
    view = Items([], containers.has_unknown_keys(machine, owner), machine.repetition)
    for guard, key, value in entries:
        pair = machine.sequence((key, value or ()))
        view.items.append((guard, {"keys": key, "values": value or (), "items": just(pair)}[name]))
    return just(view)
