"""The block size, and Triton's launch options."""

from collections.abc import Iterator
from functools import partial

from mirror.analyzers.techniques.flow.trace import Trace
from mirror.analyzers.techniques.rules.rule import Example, Finding, Rule, integers


def _find_block(trace: Trace) -> Iterator[Finding]:
    for kernel in trace.kernels:
        for launch in kernel.launches:
            for name in ("BLOCK", "BLOCK_SIZE"):
                yield from integers(launch.parameters.get(name, ()))


def _find_option(keyword: str, trace: Trace) -> Iterator[Finding]:
    for kernel in trace.kernels:
        for launch in kernel.launches:
            yield from integers(launch.keywords.get(keyword, ()))
            if launch.more_keywords and keyword not in launch.keywords:
                yield Finding(launch.more_keywords.site, dynamic=True)


BLOCK = Rule(
    "block",
    "A value of the kernel parameter `BLOCK` or `BLOCK_SIZE`.",
    _find_block,
    (
        Example(
            """
            @triton.jit
            def kernel(x, BLOCK: tl.constexpr = 256): ...
            def custom_kernel(data):
                kernel[(1,)](data)
                kernel[(1,)](data, 4 * 256)
            """,
            (256, 1024),
        ),
        Example(
            """
            @triton.jit
            def kernel(x, BLOCK_SIZE: tl.constexpr, BLOCK_S: tl.constexpr): ...
            def custom_kernel(data):
                kernel[(1,)](data, min(4096, triton.next_power_of_2(len(data))), 64)
            """
        ),
    ),
)

NUM_WARPS = Rule(
    "num-warps",
    "A value of `num_warps` at a launch or in a config.",
    partial(_find_option, "num_warps"),
    (
        Example(
            """
            @triton.jit
            def kernel(x): ...
            def custom_kernel(data): kernel[(1,)](data, num_warps=8 if len(data) > 99 else 2)
            """,
            (2, 8),
        ),
        Example(
            """
            @triton.autotune([triton.Config({})], key=[])
            @triton.jit
            def kernel(x): ...
            def custom_kernel(data):
                num_warps = 8
                kernel[(1,)](data)  # num_warps=16
            """
        ),
    ),
)

STAGES = Rule(
    "stages",
    "A value of `num_stages` at a launch or in a config, but not on `tl.range`.",
    partial(_find_option, "num_stages"),
    (
        Example(
            """
            @triton.autotune([triton.Config({}, 4, 3), triton.Config({}, num_stages=5)], key=[])
            @triton.jit
            def kernel(x): ...
            def custom_kernel(data): kernel[(1,)](data)
            """,
            (3, 5),
        ),
        Example(
            """
            @triton.jit
            def kernel(x):
                for i in tl.range(0, 64, num_stages=3): ...
            def custom_kernel(data): kernel[(1,)](data)
            """
        ),
    ),
)
