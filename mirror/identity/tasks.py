"""What tells each board apart in a repository: its names, its inputs and its `task.yml`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    board: str
    #: How many values its kernel is passed. A bare tensor counts as one.
    inputs: int | None
    #: Some parameters of its test cases.
    parameters: str
    #: Besides the board's own name: those of upstream's folder and task, and their short forms.
    names: tuple[str, ...] = ()
    #: Words of its description, if upstream's `task.yml` has no name.
    description: str | None = None
    #: Upstream's folder for its generation.
    group: str | None = None
    #: The board that has the same problem, and passes another number of inputs.
    other_generation: str | None = None


def _practice(
    name: str, inputs: int, parameters: str, *names: str, description: str | None = None
) -> tuple[Task, Task]:
    """The second generation also passes the tensor for the result."""
    newer = f"{name}_v2"
    return (
        Task(name, inputs, parameters, names, description, "pmpp", newer),
        Task(newer, inputs + 1, parameters, (name, *names), description, "pmpp_v2", name),
    )


_TASKS = (
    *_practice("conv2d", 2, "kernelsize channels"),
    *_practice("grayscale", 1, "size", "greyscale", description="rgb to grayscale"),
    *_practice("histogram", 1, "size"),
    *_practice("matmul", 2, "m n k"),
    *_practice("prefixsum", 1, "size", "prefix sum"),
    *_practice("sort", 1, "size", "mergesort"),
    *_practice("vectoradd", 2, "size", "vector add"),
    *_practice("vectorsum", 1, "size", "vector sum"),
    Task("trimul", 4, "seqlen hiddendim"),
    Task("amd-identity", 2, "size", ("identity",)),
    Task("amd-fp8-mm", 5, "m n k", ("fp8 mm", "fp8 matmul", "fp8 gemm")),
    Task("amd-mixture-of-experts", 3, "dexpert seqlen", ("moe", "mixture of experts")),
    Task("amd-mla-decode", 3, "prefill", ("mla decode", "mla")),
    Task("amd-all2all", 4, "num_experts world_size", ("all2all", "single node all2all")),
    Task("amd-gemm-rs", 3, "has_bias world_size", ("gemm rs",)),
    Task("amd-ag-gemm", 3, "has_bias world_size", ("ag gemm",)),
    Task("amd-mxfp4-mm", 5, "m n k", ("mxfp4 mm", "mxfp4 gemm")),
    Task("amd-moe-mxfp4", 12, "dexpert dhidden", ("moe mxfp4", "mxfp4 moe")),
    Task("amd-mixed-mla", 5, "kvseqlen", ("mixed mla", "mla")),
    Task("nvfp4_gemv", 7, "m k l", ("fp4 gemv", "gemv"), "batched matrix-vector multiplication"),
    Task("nvfp4_gemm", 7, "m n k l", ("fp4 gemm", "gemm"), "block scaled matrix-matrix"),
    Task("nvfp4_dual_gemm", 10, "m n k l", ("dual gemm",)),
    Task("modal_nvfp4_dual_gemm", 10, "m n k l"),
    Task("nvfp4_group_gemm", 4, "m n k g", ("group gemm", "nvfp4 block scaled gemm")),
    Task("causal_conv1d", 3, "B D S W", (), "causal depthwise 1d convolution"),
    Task("fp8_quant", 3, "num_tokens group_size", (), "per-token-group fp8"),
    Task("gated_deltanet_chunk_fwd_h", 4, "B T H K V", ("chunk fwd h",), "the chunk_fwd_h"),
    Task("gated_deltanet_chunk_fwd_o", 5, "B T H K V", ("chunk fwd o",), "the chunk_fwd_o"),
    Task("gated_deltanet_recompute_w_u", 5, "B T H K V", ("recompute w u",), "the recompute_w_u"),
    Task("qr", 1, "batch n cond"),
    Task("qr_v2", 1, "batch n cond"),
    Task("eigh", 1, "batch n cond"),
    Task("cholesky", 1, "batch n cond"),
    Task("princeton_cross_entropy", None, "vocab_size", ("cross entropy",), "fused cross-entropy"),
    Task("linear_int8", 2, "m n k"),
    Task("matmul_f32", 3, "size"),
    Task("reduction_f32", 2, "size"),
    Task("vectoradd_f32", 3, "size"),
)

TASKS = {task.board: task for task in _TASKS}

#: Many kernels that are for no board have these names, so each counts only where it stands alone.
COMMON_NAMES = {"conv2d", "histogram", "matmul", "sort", "mergesort", "qr", "cholesky"}
COMMON_NAMES |= {"identity", "moe", "mla", "gemm", "gemv", "cross entropy"}
