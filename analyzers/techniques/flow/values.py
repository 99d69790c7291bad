"""What the interpreter knows about a Python object."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

import libcst as cst

from mirror.analyzers.techniques.flow.guards import ALWAYS, NEVER, Guard
from mirror.analyzers.techniques.syntax import Site

Scalar: TypeAlias = int | float | str | None


class Atom:
    """One thing that an expression may be. Only constants compare by content."""

    __slots__ = ()


#: Alternatives whose guards do not overlap.
Value: TypeAlias = tuple[tuple[Guard, Atom], ...]


def just(atom: Atom) -> Value:
    return ((ALWAYS, atom),)


def within(guard: Guard, value: Value) -> Value:
    if len(value) == 1:
        own, atom = value[0]
        both = guard if own is ALWAYS else own.intersect(guard)
        return () if both is NEVER else ((both, atom),)
    return tuple(
        [(both, atom) for own, atom in value if (both := own.intersect(guard)) is not NEVER]
    )


def merge(alternatives: Iterable[tuple[Guard, Atom]]) -> Value:
    guards: dict[Atom, Guard] = {}
    for guard, atom in alternatives:
        if (earlier := guards.setdefault(atom, guard)) is not guard:
            guards[atom] = earlier | guard
    return tuple([(guard, atom) for atom, guard in guards.items()])


# It is never changed, but a frozen dataclass is slow to make.
@dataclass(slots=True)
class Constant(Atom):
    value: Scalar
    #: The literal, or the arithmetic that gave it.
    site: Site

    def __hash__(self) -> int:
        # A site's own hash calls into LibCST twice.
        return hash(self.value) ^ id(self.site[1])


@dataclass(eq=False, slots=True)
class Unknown(Atom):
    """Known only at run time."""

    site: Site
    #: The dotted name of something imported or built in, with aliases resolved.
    name: str = ""


@dataclass(eq=False)
class Items(Atom):
    """A tuple, list or set. Each item is present in the runs of its guard."""

    items: list[tuple[Guard, Value]]
    #: Whether it may hold more than `items`, and in another order.
    open: bool = False
    #: The loop of unknown length, or call of the entry point, that made it.
    created_in: object = None
    #: Written as a list, so `+=` changes it in place.
    mutable: bool = False


class DictWrite(NamedTuple):
    guard: Guard
    key: Value
    #: None records a deletion.
    value: Value | None


@dataclass(eq=False)
class DictLog(Atom):
    """A dict, as the log of writes to it."""

    entries: list[DictWrite] = field(default_factory=list)


@dataclass(eq=False)
class Scope:
    parent: Scope | None = None
    names: dict[str, Value] = field(default_factory=dict)
    #: Names declared `global` or `nonlocal`, and the scopes that own them.
    outer: dict[str, Scope] = field(default_factory=dict)
    is_class: bool = False

    def find(self, name: str) -> Value | None:
        scope: Scope | None = self.outer.get(name, self)
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        return None


@dataclass(eq=False)
class Function(Atom):
    node: cst.FunctionDef | cst.Lambda
    site: Site
    closure: Scope
    defaults: dict[str, Value]
    #: "staticmethod", "classmethod" or "property", when decorated with one.
    binding: str = ""
    owner: Class | None = None

    @cached_property
    def parameters(self) -> list[cst.Param]:
        signature = self.node.params
        return [*signature.posonly_params, *signature.params, *signature.kwonly_params]


@dataclass(eq=False)
class Class(Atom):
    bases: list[Class]
    attributes: dict[str, Value]
    #: Annotated names, which a dataclass or named tuple takes as arguments.
    fields: list[str]


@dataclass(eq=False)
class Instance(Atom):
    of: Class
    attributes: dict[str, Value] = field(default_factory=dict)


@dataclass
class Arguments:
    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    #: Set when a `*` or `**` of unknown content may supply more.
    more_positional: Unknown | None = None
    more_keywords: Unknown | None = None

    def get(self, position: int, keyword: str = "") -> Value | None:
        if position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword)

    def followed_by(self, later: Arguments) -> Arguments:
        return Arguments(
            self.positional + ([] if self.more_positional else later.positional),
            self.keywords | later.keywords,
            self.more_positional or later.more_positional,
            self.more_keywords or later.more_keywords,
        )


@dataclass(eq=False)
class Partial(Atom):
    """A bound method or a `functools.partial`."""

    target: Value
    arguments: Arguments


@dataclass(eq=False)
class Model(Atom):
    """A callable whose effect the interpreter supplies."""

    apply: Callable[[Arguments, Site], Value]


@dataclass(eq=False)
class Config(Atom):
    """A `triton.Config`, as the keywords that it adds to a launch."""

    arguments: Arguments
    site: Site


@dataclass(eq=False)
class Autotune:
    site: Site
    configs: Items
    #: How many configs there are, unless that differs from run to run.
    count: int | None


@dataclass(eq=False)
class Heuristics:
    functions: Arguments


@dataclass(eq=False)
class Kernel(Atom):
    #: None for a kernel that another file defines.
    function: Function | None
    #: Outermost first.
    wrappers: tuple[Autotune | Heuristics, ...] = ()
