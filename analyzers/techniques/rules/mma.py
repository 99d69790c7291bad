"""Matrix-multiply instructions."""

from collections.abc import Iterator

from mirror.analyzers.techniques.flow.trace import LiveKernel
from mirror.analyzers.techniques.reading import Reading
from mirror.analyzers.techniques.rules.instructions import (
    GLUON,
    MFMA_WORDS,
    TCGEN05_WORDS,
    WGMMA_WORDS,
)
from mirror.analyzers.techniques.rules.rule import Example, Rule, by_any, in_cuda, in_python
from mirror.analyzers.techniques.syntax import Site
from mirror.analyzers.techniques.words import Detection, WordPatterns

_DOTS = [
    f"{module}.{name}"
    for module in ("triton.language", "triton.language.core")
    for name in ("dot", "dot_scaled")
]
_MMA_WORDS = WordPatterns(
    python=r"helion\.language\.dot(?:_scaled)?|tilelang\.language\.gemm|cutlass\.cute\.gemm"
    rf"|{GLUON}\.mma_v2",
    native=r"(?:nvcuda::)?wmma::mma_sync|mma_sync|(?:\w+::)*(?:SM[78]\d_\d+x\d+x\w+|MMA_Atom"
    r"|TiledMMA|make_tiled_mma)",
    assembly=r"w?mma\.(?:sp\.)?(?:mma\.)?sync\..*",
)
#: The signs that a function computes a matrix product, including the names of its own helpers.
PRODUCTS = (
    *(_MMA_WORDS, WGMMA_WORDS, TCGEN05_WORDS, MFMA_WORDS),
    WordPatterns(
        python=r"triton\.language\.dot(?:_scaled)?", native=r"(?:\w+_)?(?:w?g?mma|mfma)_\w+"
    ),
)


def dots(kernel: LiveKernel) -> list[Site]:
    return [site for name in _DOTS for site in kernel.calls.get(name, ())]


def _find_dots(reading: Reading) -> Iterator[Detection]:
    return (Detection(site) for kernel in reading.trace.kernels for site in dots(kernel))


MMA = Rule(
    "mma",
    "A matrix product on tensor cores: `tl.dot`, `tl.dot_scaled` or their like in another kernel "
    "language, `mma.sync`, WMMA, or CuTe's atoms.",
    by_any(_find_dots, _MMA_WORDS),
    in_cuda('asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0};");', None),
    in_python("T.gemm(data, data, data)", None),
    in_cuda("int mma_tiles = 4; // wmma::mma_sync"),
    Example(
        """
        from triton.language import dot_scaled as product
        @triton.jit
        def helper(a, b): return product(a, None, "e2m1", b, None, "e2m1")
        @triton.jit
        def kernel(a, b): helper(a, b)
        def custom_kernel(data): kernel[(1,)](*data)
        """,
        (None,),
    ),
    Example(
        """
        @triton.jit
        def kernel(a, b, USE_DOT: tl.constexpr):
            "Faster than tl.dot(a, b)."
            if USE_DOT: tl.dot(a, b)
        @triton.jit
        def never_launched(a, b): tl.dot(a, b)
        def custom_kernel(data): kernel[(1,)](data[0], data[1], False)
        """
    ),
)
