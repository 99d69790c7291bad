"""The tile sizes of a matmul-like kernel."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

import libcst as cst

from mirror.analyzers.techniques.flow.trace import LiveKernel
from mirror.analyzers.techniques.flow.values import Atom
from mirror.analyzers.techniques.reading import Reading
from mirror.analyzers.techniques.rules.mma import PRODUCTS, dots
from mirror.analyzers.techniques.rules.rule import Example, Rule, by_any, in_cuda, integers
from mirror.analyzers.techniques.rules.settings import cute_constant
from mirror.analyzers.techniques.syntax import statements_in, walk
from mirror.analyzers.techniques.words import Detection

# The short forms count only in capitals: `bn` and `bk` are usually strides or offsets.
_TILE_NAME = re.compile(
    r"_?(?:(?i:(?:BLOCK|BLK|TILE)_?(?:SIZE_?)?([MNK])|([MNK])_?(?:BLOCK|TILE)(?:_SIZE)?)"
    r"|[BT]_?([MNK]))"
)
_GLUON_PRODUCTS = (".warpgroup_mma", ".tcgen05_mma", ".mma_v2", ".mfma", ".mfma_scaled")


def _tile_sizes(kernel: LiveKernel) -> dict[str, list[Atom]]:
    """The sizes along each axis. A parameter wins over a constant in the kernel's body."""
    passed: dict[str, list[Atom]] = {}
    for launch in kernel.launches:
        for name, atoms in launch.parameters.items():
            if axis := _axis(name):
                passed.setdefault(axis, []).extend(atoms)
    constants = {
        axis: atoms
        for name, atoms in sorted(kernel.variables.items())
        if name.isupper() and (axis := _axis(name))
    }
    return constants | passed


@lru_cache(maxsize=4096)
def _axis(name: str) -> str | None:
    match = _TILE_NAME.fullmatch(name)
    return "".join(match.groups("")).upper() if match else None


def _is_matmul_like(kernel: LiveKernel, axes: set[str]) -> bool:
    if dots(kernel) or any(name.endswith(_GLUON_PRODUCTS) for name in kernel.calls):
        return True
    if kernel.function is None:
        return len(axes) == 3
    may_sum = "K" in axes and len(axes) > 1
    return any(_multiplies(body, may_sum) for body in kernel.bodies)


@lru_cache(maxsize=256)
def _multiplies(body: cst.CSTNode, may_sum: bool) -> bool:
    if any(_is_outer_product(term) for node in statements_in(body) for term in _accumulated(node)):
        return True
    return may_sum and any(map(_sums_a_product, walk(body)))


def _accumulated(node: cst.CSTNode) -> list[cst.BaseExpression]:
    """The `x` of `acc += x` or `acc = acc + x`."""
    match node:
        case cst.AugAssign(operator=cst.AddAssign()):
            return [node.value]
        case cst.Assign(value=cst.BinaryOperation(operator=cst.Add()) as total):
            return [total.right] if total.left.deep_equals(node.targets[0].target) else []
    return []


def _is_outer_product(node: cst.BaseExpression) -> bool:
    """As in `a[:, None] * b[None, :]`."""
    match node:
        case cst.BinaryOperation(operator=cst.Multiply()):
            left, right = _new_axes(node.left), _new_axes(node.right)
            return bool(left and right and left != right)
    return False


def _new_axes(node: cst.BaseExpression) -> list[int]:
    match node:
        case cst.Call(func=cst.Attribute(attr=cst.Name("to")) as conversion):
            return _new_axes(conversion.value)
        case cst.Subscript():
            indexes = [getattr(element.slice, "value", None) for element in node.slice]
            names = [index.value if isinstance(index, cst.Name) else "" for index in indexes]
            return [axis for axis, name in enumerate(names) if name == "None"]
    return []


def _sums_a_product(node: cst.CSTNode) -> bool:
    """As in `tl.sum(a * b[None, :], axis=1)`, the step of a matrix-vector product."""
    match node:
        case cst.Call(
            func=cst.Attribute(attr=cst.Name("sum")),
            args=[cst.Arg(value=cst.BinaryOperation(operator=cst.Multiply()) as product), *_],
        ):
            return not product.left.deep_equals(product.right)
    return False


def _tiles(kernel: LiveKernel) -> dict[str, list[Atom]]:
    sizes = _tile_sizes(kernel)
    return sizes if sizes and _is_matmul_like(kernel, set(sizes)) else {}


def is_tile(kernel: LiveKernel, name: str) -> bool:
    return _axis(name) in _tiles(kernel)


def _find(axis: str, reading: Reading) -> Iterator[Detection]:
    for kernel in reading.trace.kernels:
        yield from integers(_tiles(kernel).get(axis, ()))
    products = {hit.unit for words in PRODUCTS for hit in reading.hits(words)}
    for piece in reading.native:
        # Beside BM and BN, these three are one thread's share of the tile.
        per_thread = ("TM", "TN", "TK") if {"BM", "BN"} & piece.settings.keys() else ()
        names = (name for name in piece.settings if name not in per_thread)
        axes = {name: _axis(name.removeprefix("k")) for name in names}
        if piece in products or {"M", "N", "K"} <= set(axes.values()):
            yield from (piece.settings[name] for name in axes if axes[name] == axis)


_DOT = """
    @triton.jit
    def kernel(a, b, BLOCK_SIZE_M: tl.constexpr, BN: tl.constexpr, TILE_K: tl.constexpr):
        tl.dot(a, b)
    def custom_kernel(data):
        m, n, k = 128, 64, 32
        kernel[(1,)](data[0], data[1], m, n, k)
"""
_OUTER_PRODUCT = """
    @triton.jit
    def kernel(a, b, acc, BM: tl.constexpr, BN: tl.constexpr):
        for _ in range(9):
            acc += a[:, None] * b[None, :]
    def custom_kernel(data): kernel[(1,)](*data, BM=16, BN=8)
"""
_MATRIX_VECTOR = """
    BLOCK_K = tl.constexpr(512)
    @triton.jit
    def kernel(a, x, BLOCK_M: tl.constexpr):
        tl.sum(a * tl.load(x + tl.arange(0, BLOCK_K))[None, :], axis=1)
    def custom_kernel(data): kernel[(1,)](*data, BLOCK_M=4)
"""
_CUTE = """
    import cutlass.cute as cute
    mma_tiler_mnk = (128, 64, 32)
    @cute.jit
    def custom_kernel(data): cute.local_tile(data, mma_tiler_mnk)
"""
_COPY = """
    @triton.jit
    def kernel(x, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr):
        tl.store(x, tl.load(x))
    def custom_kernel(data): kernel[(1,)](data, 64, 64, 64)
"""


def _tile_rule(axis: str, *examples: Example) -> Rule:
    description = (
        f"A value of `BLOCK_{axis}`, `BLOCK_SIZE_{axis}`, `TILE_{axis}`, `B{axis}` or the like, "
        "in a matmul-like kernel; or that axis of CuTe DSL's `mma_tiler`."
    )
    index = "MNK".index(axis)
    size = (128, 64, 32)[index]
    constants = "constexpr int BM = 128, BN = 64, TM = 8;\n#define BK 32"
    others = (
        in_cuda("__shared__ float a[BM][BK], b[BK][BN], c[TM];", size, before=constants),
        Example(_CUTE, (size,)),
        Example(_COPY),
        in_cuda("__shared__ float a[BM][BN];", before=constants),
    )
    find = by_any(partial(_find, axis), cute_constant("(?i)mma_tiler(?:_mnk?)?", index))
    return Rule(f"tile-{axis.lower()}", description, find, *examples, *others)


TILE_M = _tile_rule("M", Example(_DOT, (128,)), Example(_MATRIX_VECTOR, (4,)))
TILE_N = _tile_rule("N", Example(_DOT, (64,)), Example(_OUTER_PRODUCT, (8,)))
TILE_K = _tile_rule("K", Example(_DOT, (32,)), Example(_MATRIX_VECTOR, (512,)))
