"""What a rule is made of."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from mirror.analyzers.techniques.flow.trace import Trace
from mirror.analyzers.techniques.flow.values import Atom, Constant, Unknown
from mirror.analyzers.techniques.syntax import Site


@dataclass(frozen=True)
class Finding:
    site: Site
    value: int | None = None
    #: The value is chosen at run time, by the expression at `site`.
    dynamic: bool = False


@dataclass(frozen=True)
class Example:
    """A file that imports `triton` and `tl`. No values means that the rule must not match."""

    source: str
    values: tuple[int | None, ...] = ()


@dataclass(frozen=True)
class Rule:
    name: str
    description: str
    find: Callable[[Trace], Iterable[Finding]]
    examples: tuple[Example, ...]


def integers(atoms: Iterable[Atom]) -> Iterator[Finding]:
    """A finding for each integer, and a dynamic one for each value that only a run knows."""
    for atom in atoms:
        if isinstance(atom, Unknown):
            yield Finding(atom.site, dynamic=True)
        elif isinstance(atom, Constant) and type(atom.value) is int:
            yield Finding(atom.site, atom.value)
