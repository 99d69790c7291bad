"""The block size, and Triton's launch options."""

import re
from collections.abc import Iterator

from mirror.analyzers.techniques.reading import Reading
from mirror.analyzers.techniques.rules.rule import (
    Example,
    Rule,
    by_any,
    in_cuda,
    in_python,
    in_triton,
    integers,
)
from mirror.analyzers.techniques.rules.settings import (
    cute_constant,
    kernel_parameter,
    launch_option,
    native_constant,
)
from mirror.analyzers.techniques.rules.tiles import is_tile
from mirror.analyzers.techniques.words import Detection, WordPatterns

_OTHER_BLOCK = re.compile(r"(?!BLOCK(?:_SIZE)?\Z)(?:(?:BLOCK|TILE|BLK)\w*|\w+_BLOCK|[XYR]BLOCK)")


def _find_other_blocks(reading: Reading) -> Iterator[Detection]:
    for kernel in reading.trace.kernels:
        for name in filter(_OTHER_BLOCK.fullmatch, kernel.parameter_names()):
            if not is_tile(kernel, name):
                for found in integers(kernel.values_of(name)):
                    if not found.dynamic:
                        yield Detection(found.location, f"{name}={found.value}")


def _amd_option(keyword: str, meaning: str) -> Rule:
    examples = in_triton("pass", 2, **{keyword: 2}), in_triton(f"pass  # {keyword}=2")
    description = f"A value of AMD's launch option `{keyword}`: {meaning}."
    return Rule(keyword.replace("_", "-"), description, launch_option(keyword), *examples)


BLOCK = Rule(
    "block",
    "A value of the Triton parameter `BLOCK` or `BLOCK_SIZE`.",
    kernel_parameter("BLOCK|BLOCK_SIZE"),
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
)

NUM_WARPS = Rule(
    "num-warps",
    "A value of `num_warps` at a launch or in a Triton or Helion config, or of `NUM_WARPS` in C++.",
    by_any(
        launch_option("num_warps", may_be_hidden=True),
        WordPatterns(python=r"helion\.Config\(num_warps=(\d+)\)"),
        native_constant("NUM_WARPS|kNumWarps"),
    ),
    in_python("helion.Config(block_sizes=[16], num_warps=8)", 8),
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
)

STAGES = Rule(
    "stages",
    "A value of `num_stages` at a launch or in a config, but not on `tl.range`; or the depth of a "
    "pipeline in TileLang, CuTe DSL or C++.",
    by_any(
        launch_option("num_stages", may_be_hidden=True),
        WordPatterns(
            python=r"(?:helion\.Config|tilelang\.language\.Pipelined)\(num_stages=(\d+)\)"
        ),
        cute_constant("num_ab_stages?"),
        native_constant("(?:NUM_|N_?)?STAGES|k?(?:Num)?Stages|StageCount"),
    ),
    in_cuda("int slot = step % STAGES;", 3, before="#ifndef STAGES\n#define STAGES 3\n#endif"),
    in_python("for k in T.Pipelined(8, num_stages=2): pass", 2),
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
)

OTHER_BLOCK = Rule(
    "block-parameter",
    "Any other block size of a Triton kernel, as `NAME=value`.",
    _find_other_blocks,
    in_triton("pass", "BLOCK_N=64", BLOCK_N=64),
    in_triton("tl.dot(x, x)", BLOCK_N=64, BLOCK=8),
)

RULES = (
    *(BLOCK, OTHER_BLOCK, NUM_WARPS, STAGES),
    _amd_option("waves_per_eu", "the occupancy to compile for"),
    _amd_option("matrix_instr_nonkdim", "the size of the MFMA instruction"),
    _amd_option("kpack", "how many operands one load packs"),
)
