"""Triton's autotuner."""

from collections.abc import Iterator

from mirror.analyzers.techniques.reading import Reading
from mirror.analyzers.techniques.rules.rule import Example, Rule
from mirror.analyzers.techniques.syntax import Site
from mirror.analyzers.techniques.words import Detection


def _find(reading: Reading) -> Iterator[Detection]:
    trace = reading.trace
    # One `autotune` may be applied many times, as in a factory, but counts once for a kernel.
    counts: dict[tuple[int, Site], set[int | None]] = {}
    for position, kernel in enumerate(trace.kernels):
        for autotune in kernel.autotunes:
            counts.setdefault((position, autotune.site), set()).add(autotune.count)
    certain = (count for options in counts.values() if len(options) == 1 for count in options)
    known = [count for count in certain if count is not None]
    total = sum(known) if len(known) == len(counts) and not trace.problem else None
    return (Detection(site, total) for _, site in counts)


AUTOTUNE = Rule(
    "autotune",
    "The number of Triton configs over all launched kernels, or null if it is decided at run time.",
    _find,
    Example(
        """
        def tuned(sizes):
            return triton.autotune([triton.Config({"BLOCK": n}) for n in sizes], key=[])
        @tuned([64, 128])
        @triton.jit
        def first(x, BLOCK: tl.constexpr): ...
        @triton.jit
        def second(x, BLOCK: tl.constexpr): ...
        def custom_kernel(data):
            first[(1,)](data)
            first[(2,)](data)
            tuned([32, 64, 128])(second)[(1,)](data)
        """,
        (5,),
    ),
    Example(
        """
        from platform_flags import IS_AMD
        WARPS = [4] if IS_AMD else [4, 8]
        @triton.autotune([triton.Config({}, num_warps=w) for w in WARPS], key=[])
        @triton.jit
        def kernel(x): ...
        def custom_kernel(data): kernel[(1,)](data)
        """,
        (None,),
    ),
    Example(
        """
        import torch
        @triton.autotune([triton.Config({}, num_warps=4)], key=[])
        @triton.jit
        def never_launched(x): ...
        @torch.compile(mode="max-autotune")
        def custom_kernel(data): return data + 1
        """
    ),
)
