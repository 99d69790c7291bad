"""The interpreter's result: the kernels that live code launches, and their arguments."""

from dataclasses import dataclass, field

import libcst as cst

from mirror.analyzers.techniques.flow.guards import Questions
from mirror.analyzers.techniques.flow.values import Atom, Autotune, Function, Unknown
from mirror.analyzers.techniques.syntax import Site


@dataclass(frozen=True)
class Launch:
    """One launch under one autotune config, with all that each argument may be."""

    #: By the kernel's parameter names, defaults included.
    parameters: dict[str, list[Atom]]
    #: The same, and the launch options.
    keywords: dict[str, list[Atom]]
    more_keywords: Unknown | None


@dataclass(eq=False)
class LiveKernel:
    #: None stands for a kernel that another file defines.
    function: Function | None
    launches: list[Launch] = field(default_factory=list)
    autotunes: list[Autotune] = field(default_factory=list)
    #: Library calls that the body reaches, helpers included, by dotted name.
    calls: dict[str, list[Site]] = field(default_factory=dict)
    #: The definitions of the kernel and of the helpers that it reaches.
    bodies: list[cst.CSTNode] = field(default_factory=list)
    #: The local and global variables that the body reads, apart from its parameters.
    variables: dict[str, list[Atom]] = field(default_factory=dict)

    def parameter_names(self) -> list[str]:
        return sorted({name for launch in self.launches for name in launch.parameters})

    def values_of(self, parameter: str) -> list[Atom]:
        return [atom for launch in self.launches for atom in launch.parameters.get(parameter, ())]


@dataclass
class Trace:
    kernels: list[LiveKernel]
    #: Why the interpreter stopped early, if it did.
    problem: str | None
    #: The line of each `def` and `if` that kernels reach, and the side that they take.
    taken: set[tuple[int, bool]] = field(default_factory=set)
    #: What the guards of these values are made of.
    questions: Questions | None = None
