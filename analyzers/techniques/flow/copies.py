"""Copies of containers and objects, which can change apart from their originals."""

from mirror.analyzers.techniques.flow.containers import live_entries, or_else
from mirror.analyzers.techniques.flow.library import models
from mirror.analyzers.techniques.flow.machine import Machine, unknown
from mirror.analyzers.techniques.flow.values import (
    Arguments,
    Atom,
    Config,
    DictLog,
    Instance,
    Items,
    Value,
    just,
)
from mirror.analyzers.techniques.syntax import Site


def copied(machine: Machine, value: Value, site: Site, *, deep: bool) -> Value:
    def inner(part: Value) -> Value:
        return copied(machine, part, site, deep=True) if deep else part

    def copy(atom: Atom) -> Value:
        match atom:
            case Items():
                machine.spend(len(atom.items))
                items = [(guard, inner(item)) for guard, item in atom.items]
                return just(Items(items, atom.open, machine.repetition, atom.mutable))
            case DictLog():
                entries = live_entries(machine, atom)
                copies = [entry._replace(value=inner(entry.value or ())) for entry in entries]
                return just(DictLog(copies))
            case Instance():
                machine.spend(len(atom.attributes))
                return just(Instance(atom.of, {k: inner(v) for k, v in atom.attributes.items()}))
            case Config():
                return just(Config(atom.arguments.followed_by(Arguments()), atom.site))
        return just(atom)

    return machine.for_each(value, site, copy)


@models("copy.copy")
def _copy(machine: Machine, arguments: Arguments, site: Site) -> Value:
    return copied(machine, arguments.get(0) or (), site, deep=False)


@models("copy.deepcopy")
def _deepcopy(machine: Machine, arguments: Arguments, site: Site) -> Value:
    return copied(machine, arguments.get(0) or (), site, deep=True)


@models("dataclasses.replace")
def _replace(machine: Machine, arguments: Arguments, site: Site) -> Value:
    def changed(atom: Atom) -> Value:
        if not isinstance(atom, Instance) or arguments.more_keywords:
            return unknown(site)
        attributes = dict(atom.attributes)
        for name, value in arguments.keywords.items():
            attributes[name] = or_else(value, attributes.get(name, ()))
        return just(Instance(atom.of, attributes))

    return machine.for_each(arguments.get(0) or (), site, changed)
