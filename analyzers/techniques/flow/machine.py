"""The interpreter's state, and the steps that all syntax shares."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache, singledispatch

import libcst as cst

from mirror.analyzers.techniques.flow.guards import ALWAYS, NEVER, Guard, Questions, any_of
from mirror.analyzers.techniques.flow.trace import LiveKernel
from mirror.analyzers.techniques.flow.values import (
    Atom,
    Constant,
    DictLog,
    Function,
    Items,
    Scalar,
    Scope,
    Unknown,
    Value,
    just,
    merge,
    within,
)
from mirror.analyzers.techniques.syntax import Chunk, Code, Site

MAX_STEPS = 1_000_000
MAX_ALTERNATIVES = 512


class OverBudget(Exception):
    """Following the file any further would cost too much."""


@dataclass(slots=True)
class Frame:
    chunk: Chunk
    scope: Scope
    function: Function | None = None
    repetition: object = None
    #: The runs that made the call.
    entered: Guard = ALWAYS
    statement: cst.CSTNode | None = None
    returned: list[tuple[Guard, Atom]] = field(default_factory=list)
    yielded: Items | None = None
    #: The runs that have met a `return`, and a `break` or `continue` of the innermost loop.
    left: Guard = NEVER
    broke: Guard = NEVER
    continued: Guard = NEVER


class Machine:
    def __init__(self, first: Chunk, hidden: set[str]) -> None:
        self.module = Scope()
        #: The module's names that code which is not interpreted defines or may change.
        self.hidden = hidden
        self.frames = [Frame(first, self.module)]
        #: The runs that reach the code being read.
        self.path = ALWAYS
        #: The runs that have raised inside the innermost `try`.
        self.raised = NEVER
        #: Identifies the innermost stretch of code that runs an unknown number of times.
        self.repetition: object = None
        self.steps_left = MAX_STEPS
        self.questions = Questions(self.spend)
        self._answers: dict[Hashable, Guard] = defaultdict(self.questions.ask)
        #: What the file itself has written to `os.environ`.
        self.environment = DictLog()
        self.called: set[Code] = set()
        #: Handed to code that we cannot see, which may call it.
        self.escaped: list[Atom] = []
        self.kernels: dict[Code, LiveKernel] = {}
        #: The kernel whose body is being read.
        self.inside: LiveKernel | None = None
        self.taken: set[tuple[int, bool]] = set()

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def spend(self, steps: int = 1) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OverBudget(f"stopped after {MAX_STEPS:,} steps")

    def site(self, node: cst.CSTNode) -> Site:
        frame = self.frames[-1]
        # Twice as quick as `Site(...)`, and nearly every step makes one.
        return tuple.__new__(Site, (frame.chunk, node, frame.statement))

    def take(self, node: cst.If | cst.FunctionDef, side: bool = True) -> None:
        """Records that a kernel's code has reached this `def`, or this side of an `if`."""
        if self.inside and self.path:
            self.taken.add((self.frame.chunk.line_of_statement(node), side))

    def answer(self, question: Hashable) -> Guard:
        """The runs that answer yes. Asking the same thing twice gives the same runs."""
        return self._answers[question]

    def options(self, value: Value) -> Value:
        """The alternatives that are possible here."""
        self.spend(len(value))
        return within(self.path, value)

    def atoms(self, value: Value) -> list[Atom]:
        return [atom for _, atom in self.possible(value)]

    def possible(self, value: Value) -> Value:
        """As `options`, but cheaper, since their guards are not narrowed to the runs here."""
        self.spend(len(value))
        if len(value) == 1:
            return value if self.path.meets(value[0][0]) else ()
        meets = self.path.meets
        return tuple([option for option in value if meets(option[0])])

    def only(self, value: Value | None) -> Atom | None:
        atoms = self.atoms(value or ())
        return atoms[0] if len(atoms) == 1 else None

    def one_of(self, values: Iterable[Value]) -> Value:
        """Any of the values, as the run decides."""
        chosen: list[tuple[Guard, Atom]] = []
        rest = ALWAYS
        pending = list(values)
        for position, value in enumerate(pending, 1):
            guard = rest if position == len(pending) else rest & self.questions.ask()
            chosen += within(guard, value)
            rest &= ~guard
        return merge(chosen)

    def usable(self, value: Value) -> Value:
        """Ends the runs in which an object about to be used is None, if there are others."""
        if len(value) == 1:
            return value
        missing = any_of(
            guard for guard, atom in value if isinstance(atom, Constant) and atom.value is None
        )
        if self.path & ~missing:
            self.fail(missing)
        return value

    def fail(self, guard: Guard) -> None:
        self.raised |= self.path & guard
        self.path &= ~guard

    def under(self, guard: Guard) -> "_Narrowed":
        """Within the `with` block, only the runs in `guard` are followed."""
        return _Narrowed(self, guard)

    def for_each(self, value: Value, site: Site, use: Callable[[Atom], Value]) -> Value:
        """Applies `use` to each alternative, in the runs where that alternative holds."""
        if len(value) == 1 and value[0][0] is ALWAYS and self.path is not NEVER:
            self.spend()
            return use(value[0][1])
        options = self.options(value)
        if len(options) == 1 and options[0][0] is self.path:
            return use(options[0][1])
        results: list[tuple[Guard, Atom]] = []
        for guard, atom in options:
            with self.under(guard):
                results += within(guard, use(atom))
        return self.bounded(results, site)

    def bounded(self, alternatives: Iterable[tuple[Guard, Atom]], site: Site) -> Value:
        """Joins alternatives. Nothing tells unknowns apart, so they become one."""
        value = merge(alternatives)
        self.spend(len(value))
        if len(value) == 1:
            return value
        vague = [(g, atom) for g, atom in value if type(atom) is Unknown and not atom.name]
        if len(vague) > 1:
            joined = (any_of(guard for guard, _ in vague), Unknown(vague[0][1].site))
            atoms = {atom for _, atom in vague}
            value = (*(option for option in value if option[1] not in atoms), joined)
        return value if 0 < len(value) <= MAX_ALTERNATIVES else unknown(site)

    def store(self, names: dict[str, Value], name: str, value: Value) -> None:
        """Overwrites in the runs that get here, and leaves the old value to the others."""
        old = names.get(name, ())
        self.spend(len(old))
        names[name] = merge(within(~self.path, old) + self.options(value))

    def bind(self, name: str, value: Value) -> None:
        frame = self.frames[-1]
        names = frame.scope.outer.get(name, frame.scope).names
        old = names.get(name, ())
        if self.path is frame.entered and name not in frame.scope.outer:
            names[name] = value  # No other run can see this scope.
        elif value and isinstance(atom := value[0][1], Unknown) and is_vague(value + old):
            # Most variables hold tensors, and which run has which decides nothing.
            names[name] = just(Unknown(atom.site) if old or value[1:] else atom)
        else:
            self.store(names, name, value)

    def sequence(self, values: Iterable[Value]) -> Items:
        items = [(ALWAYS, value) for value in values]
        self.spend(len(items))
        return Items(items, created_in=self.repetition)

    def run(self, statements: Iterable[cst.CSTNode]) -> None:
        frame = self.frames[-1]
        outer = frame.statement
        for statement in statements:
            if self.path is NEVER:
                break
            self.spend()
            frame.statement = statement
            _executor_of(statement.__class__)(statement, self)
        frame.statement = outer


class _Narrowed:
    __slots__ = ("_machine", "_others")

    def __init__(self, machine: Machine, guard: Guard) -> None:
        self._machine, self._others = machine, machine.path.intersect(guard.complement)
        machine.path = machine.path.intersect(guard)

    def __enter__(self) -> None:
        pass

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self._machine.path |= self._others


def is_vague(value: Value) -> bool:
    """Whether nothing at all is known of it, not even a name."""
    return not [atom for _, atom in value if type(atom) is not Unknown or atom.name]


def unknown(site: Site) -> Value:
    return ((ALWAYS, Unknown(site)),)


def constant(value: Scalar, site: Site) -> Value:
    return ((ALWAYS, Constant(value, site)),)


@singledispatch
def evaluator(node: cst.CSTNode, machine: Machine) -> Value:
    """What an expression may be. One without a handler is known only at run time."""
    return unknown(machine.site(node))


@singledispatch
def executor(node: cst.CSTNode, machine: Machine) -> None:
    """Applies a statement. One without a handler, such as `pass`, changes nothing."""


# A call through `singledispatch` costs more than most handlers do.
_evaluator_of, _executor_of = cache(evaluator.dispatch), cache(executor.dispatch)


def evaluate(node: cst.CSTNode, machine: Machine) -> Value:
    return _evaluator_of(node.__class__)(node, machine)
