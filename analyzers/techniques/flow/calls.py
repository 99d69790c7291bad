"""Calling any value: the file's own functions and classes, and code that we cannot see."""

from mirror.analyzers.techniques.flow.containers import or_else
from mirror.analyzers.techniques.flow.functions import call_function
from mirror.analyzers.techniques.flow.guards import ALWAYS
from mirror.analyzers.techniques.flow.library import MODELS
from mirror.analyzers.techniques.flow.machine import Machine, unknown
from mirror.analyzers.techniques.flow.values import (
    Arguments,
    Atom,
    Class,
    Constant,
    DictLog,
    Function,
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

CALLABLES = (Function, Partial, Model, Kernel, Instance, Class)
#: These neither can be called nor hold anything. Most arguments are one.
_INERT = (Unknown, Constant)
#: Calling a torch module runs its `forward`.
CALL_METHODS = ("__call__", "forward")
#: Wrapping a function in one of these does not call it.
_PLAIN_WRAPPERS = ("functools.", "contextlib.", "torch.compile", "torch.no_grad", "torch.inference")


def call(machine: Machine, target: Value, arguments: Arguments, site: Site) -> Value:
    return machine.for_each(
        machine.usable(target), site, lambda atom: _call(machine, atom, arguments, site)
    )


def _call(machine: Machine, target: Atom, arguments: Arguments, site: Site) -> Value:
    match target:
        case Unknown():
            return _call_unseen(machine, target, arguments, site)
        case Function():
            return call_function(machine, target, arguments, site)
        case Kernel(function=Function() as helper) if machine.inside:
            return call_function(machine, helper, arguments, site)
        case Model():
            return target.apply(arguments, site)
        case Partial():
            return call(machine, target.target, target.arguments.followed_by(arguments), site)
        case Class():
            return _instantiate(machine, target, arguments, site)
        case Instance():
            for name in CALL_METHODS:
                if found := member(machine, target.of, name, target, site):
                    return call(machine, found, arguments, site)
    return unknown(site)


def _call_unseen(machine: Machine, target: Unknown, arguments: Arguments, site: Site) -> Value:
    if machine.inside and target.name:
        machine.inside.calls.setdefault(target.name, []).append(site)
    model = MODELS.get(target.name)
    if model and (result := model(machine, arguments, site)) is not None:
        return result
    plain = target.name.startswith(_PLAIN_WRAPPERS)
    if not plain:
        for value in (*arguments.positional, *arguments.keywords.values()):
            escape(machine, value, site)
    if target.name == "functools.wraps":
        return just(Unknown(site, target.name + "()")) if arguments.positional else unknown(site)
    first = arguments.get(0) or ()
    for _, atom in machine.possible(first):
        if type(atom) not in _INERT and _is_callable(machine, atom, site):
            # Given something callable, a library is taken to wrap it, as `torch.compile` does.
            return first
    return just(Unknown(site, "functools.wraps()")) if plain else unknown(site)


def _is_callable(machine: Machine, atom: Atom, site: Site) -> bool:
    if isinstance(atom, Instance):
        return any(member(machine, atom.of, name, atom, site) for name in CALL_METHODS)
    return isinstance(atom, CALLABLES)


def escape(machine: Machine, value: Value, site: Site) -> None:
    """Notes that code we cannot see has the value, and may call it or what it holds."""
    if len(value) == 1 and value[0][0] is ALWAYS and type(value[0][1]) in _INERT:
        machine.spend()
        return
    pending, seen = [value], set()
    while pending:
        for guard, atom in machine.options(pending.pop()):
            if type(atom) in _INERT or atom in seen:
                continue
            seen.add(atom)
            if isinstance(atom, Items):
                pending += [item for _, item in atom.items]
            elif isinstance(atom, DictLog):
                pending += [entry.value for entry in atom.entries if entry.value]
            elif isinstance(atom, Function) and not atom.parameters:
                # A thunk, as given to a timer, reads variables that may soon change.
                with machine.under(guard & machine.questions.ask()):
                    call_function(machine, atom, Arguments(), site)
            elif isinstance(atom, CALLABLES):
                machine.escaped.append(atom)


def _instantiate(machine: Machine, of: Class, arguments: Arguments, site: Site) -> Value:
    instance = Instance(of)
    if initialiser := member(machine, of, "__init__", instance, site):
        call(machine, initialiser, arguments, site)
        return just(instance)
    hidden = arguments.more_keywords or arguments.more_positional
    for position, name in enumerate(of.fields):
        default = just(hidden) if hidden else member(machine, of, name, instance, site)
        instance.attributes[name] = or_else(arguments.get(position, name) or (), default)
    if finish := member(machine, of, "__post_init__", instance, site):
        call(machine, finish, Arguments(), site)
    return just(instance)


def member(machine: Machine, of: Class, name: str, instance: Instance | None, site: Site) -> Value:
    """A class attribute, own or inherited, with methods bound. Empty if there is none."""
    machine.spend()
    if name not in of.attributes:
        inherited = (member(machine, base, name, instance, site) for base in of.bases)
        return next(filter(None, inherited), ())

    def bind(atom: Atom) -> Value:
        if not isinstance(atom, Function) or atom.binding == "staticmethod":
            return just(atom)
        if atom.binding == "classmethod":
            return just(Partial(just(atom), Arguments([just(instance.of if instance else of)])))
        if instance is None:
            return just(atom)
        if atom.binding == "property":
            return call_function(machine, atom, Arguments([just(instance)]), site)
        return just(Partial(just(atom), Arguments([just(instance)])))

    return machine.for_each(of.attributes[name], site, bind)
