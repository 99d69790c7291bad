"""What a rule is made of."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from textwrap import dedent, indent

from mirror.analyzers.techniques.flow.values import Atom, Constant, Unknown
from mirror.analyzers.techniques.reading import Reading
from mirror.analyzers.techniques.words import Detection, WordPatterns

Finder = Callable[[Reading], Iterable[Detection]]


@dataclass(frozen=True)
class Example:
    """A file that imports `torch`, `triton` and `tl`. No values means that it must not match."""

    source: str
    values: tuple[int | str | None, ...] = ()

    @property
    def file(self) -> bytes:
        return f"import torch, triton, triton.language as tl\n{dedent(self.source)}".encode()


class Rule:
    def __init__(
        self, name: str, description: str, finder: Finder | WordPatterns, *examples: Example
    ) -> None:
        self.name, self.description, self.examples = name, description, examples
        self.find = by_any(finder)


def integers(atoms: Iterable[Atom]) -> Iterator[Detection]:
    """A finding for each integer, and a dynamic one for each value that only a run knows."""
    for atom in atoms:
        if isinstance(atom, Unknown):
            yield Detection(atom.site, dynamic=True)
        elif isinstance(atom, Constant) and type(atom.value) is int:
            yield Detection(atom.site, atom.value)


def by_any(*finders: Finder | WordPatterns) -> Finder:
    """What any of these finds. Patterns find each word that matches them."""

    def find(reading: Reading) -> Iterator[Detection]:
        for finder in finders:
            if isinstance(finder, WordPatterns):
                for hit in reading.hits(finder):
                    value = int(hit.value) if hit.value and hit.value.isdecimal() else hit.value
                    yield Detection(hit.location, value)
            else:
                yield from finder(reading)

    return find


def in_cuda(body: str, *values: int | str | None, before: str = "") -> Example:
    """The body of a CUDA kernel that the entry point launches."""
    source = (
        f"{before}\n__global__ void kernel() {{\n{body}\n}}\nvoid run() {{ kernel<<<1, 1>>>(); }}"
    )
    built = f"module = load_inline('m', '', r'''{source}''', functions=['run'])\n"
    return Example(built + "def custom_kernel(data): module.run()", values)


def in_triton(body: str, *values: int | str | None, **given: object) -> Example:
    """The body of a Triton kernel that the entry point launches with these keywords."""
    parameters = "".join(f", {name}: tl.constexpr" for name in given if name.isupper())
    keywords = "".join(f", {name}={value!r}" for name, value in given.items())
    kernel = f"@triton.jit\ndef kernel(x{parameters}):\n{indent(dedent(body), '    ')}\n"
    return Example(f"{kernel}def custom_kernel(data): kernel[(1,)](data{keywords})", values)


def in_python(body: str, *values: int | str | None) -> Example:
    """The body of the entry point, with the other kernel languages imported."""
    imports = (
        "import aiter, cutlass, cutlass.cute as cute, helion, helion.language as hl\n"
        "import tilelang.language as T\nfrom triton.experimental.gluon import language as gl\n"
    )
    return Example(f"{imports}def custom_kernel(data):\n{indent(dedent(body), '    ')}", values)
