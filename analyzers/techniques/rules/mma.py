"""Matrix-multiply instructions."""

from collections.abc import Iterator

from mirror.analyzers.techniques.flow.trace import LiveKernel, Trace
from mirror.analyzers.techniques.rules.rule import Example, Finding, Rule
from mirror.analyzers.techniques.syntax import Site

_DOTS = [
    f"{module}.{name}"
    for module in ("triton.language", "triton.language.core")
    for name in ("dot", "dot_scaled")
]


def dots(kernel: LiveKernel) -> list[Site]:
    return [site for name in _DOTS for site in kernel.calls.get(name, ())]


def _find(trace: Trace) -> Iterator[Finding]:
    return (Finding(site) for kernel in trace.kernels for site in dots(kernel))


MMA = Rule(
    "mma",
    "A launched kernel, or a helper that it calls, reaches `tl.dot` or `tl.dot_scaled`.",
    _find,
    (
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
    ),
)
