"""One record for each board that mirror knows. Judging a claim reads these, and needs no torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from mirror.kernels.problems.cases import Case, cases
from mirror.values.conventions import CROSS_ENTROPY, KERNELBOT, Convention
from mirror.values.timing import TimingProfile

#: A profile, and when the board gave it up. None is a method that we do not have.
_Era = tuple[TimingProfile | None, datetime]


@dataclass(frozen=True)
class BoardSpec:
    name: str
    title: str
    #: How the board takes a time today. None if we do not have its method.
    profile: TimingProfile | None
    #: The module of this package whose `PROBLEM` defines it. None if only a checkout can.
    module: str | None = None
    #: The cases that decide its score.
    ranked: tuple[Case, ...] = ()
    #: The bytes that a right answer must read or write at least once.
    traffic: Callable[[Case], int] | None = None
    #: Raise it whenever the inputs, checks or cases change. Older runs then stop counting.
    version: str = "1"
    #: How it was timed before, oldest first.
    earlier: tuple[_Era, ...] = ()
    #: Why mirror cannot run it on any machine.
    obstacle: str | None = None
    #: Why only an AMD GPU can run it.
    needs_amd: str | None = None

    # The rest is what a checkout's `task.yml` does not say.
    convention: Convention = KERNELBOT
    #: What its evaluator sets in the kernel's process.
    environment: Mapping[str, str] = field(default_factory=dict)
    no_grad: bool = False
    #: Whether its evaluator times the last case alone, whatever `ranking_by` says.
    ranks_last: bool = False
    #: Whether it adds the seed to its data, which a large seed would swamp.
    seed_is_data: bool = False
    #: Whether its tolerance demands the very bits that a GPU library gives.
    rule_needs_gpu: bool = False
    #: For a CPU, where all of the board's own tests are too large.
    small_cases: tuple[Case, ...] = ()


def _until(profile: TimingProfile | None, moment: str) -> _Era:
    """`moment` is when the change reached the main branch of gpu-mode/reference-kernels, in UTC."""
    return profile, datetime.fromisoformat(moment).replace(tzinfo=UTC)


def _conv2d_traffic(case: Case) -> int:
    size, window, channels = case["size"], case["kernelsize"], case["channels"]
    pixels = size**2 + (size - window + 1) ** 2
    return int(4 * channels * (case["batch"] * pixels + channels * window**2))


def _pmpp(
    name: str, title: str, ranked: Case, traffic: Callable[[Case], int], **older: Any
) -> list[BoardSpec]:
    """A practice problem has two boards, and we define the newer one."""
    earlier = (_until(_HOST_CLOCK, "2025-09-11"),)
    return [
        BoardSpec(name, f"{title}, first edition", _HOST_CLOCK, **older),
        BoardSpec(f"{name}_v2", title, _FLUSHED, name, (ranked,), traffic, earlier=earlier),
    ]


def _nvfp4(name: str, title: str, profile: TimingProfile, *earlier: _Era) -> BoardSpec:
    return BoardSpec(name, f"NVFP4 {title}", profile, earlier=earlier)


def _helion(name: str, title: str) -> BoardSpec:
    environment = {"HELION_DISALLOW_AUTOTUNING": "1"}
    return BoardSpec(name, title, TimingProfile.GRAPH, environment=environment)


def _aiter(name: str, title: str) -> BoardSpec:
    reason = "its reference calls aiter, which needs an AMD GPU"
    return BoardSpec(name, title, TimingProfile.EVENTS_62G, needs_amd=reason)


def _distributed(name: str, title: str) -> BoardSpec:
    return BoardSpec(name, title, None, obstacle="it needs several GPUs")


_FLUSHED, _HOST_CLOCK = TimingProfile.EVENTS_FLUSHED, TimingProfile.HOST_CLOCK
_FP8_LAYERS = (
    (1536, 7168),
    (3072, 1536),
    (576, 7168),
    (7168, 256),
    (7168, 2048),
    (4608, 7168),
    (7168, 2304),
    (512, 7168),
    (4096, 512),
)
_TRIMUL_SHAPES = (
    (256, 2, 128, "normal"),
    (768, 1, 128, "cauchy"),
    (256, 2, 384, "normal"),
    (512, 1, 128, "normal"),
    (1024, 1, 128, "cauchy"),
    (768, 1, 384, "normal"),
    (1024, 1, 384, "normal"),
)

_BOARDS = (
    *_pmpp(
        "conv2d",
        "2D convolution",
        {"size": 256, "kernelsize": 32, "channels": 128, "batch": 1},
        _conv2d_traffic,
    ),
    *_pmpp("grayscale", "RGB to grayscale", {"size": 16384}, lambda case: 16 * case["size"] ** 2),
    *_pmpp(
        "histogram",
        "Histogram of bytes",
        {"size": 10_485_760, "contention": 10},
        lambda case: case["size"],
    ),
    *_pmpp(
        "matmul",
        "fp16 matrix product",
        {"m": 4096, "n": 5120, "k": 4096},
        lambda case: 2 * ((case["m"] + case["n"]) * case["k"] + case["m"] * case["n"]),
        rule_needs_gpu=True,
    ),
    *_pmpp("prefixsum", "Prefix sum", {"size": 1 << 28}, lambda case: 8 * case["size"]),
    *_pmpp(
        "sort",
        "Sort",
        {"size": 100_000_000, "offset": 6252},
        lambda case: 8 * case["size"],
        seed_is_data=True,
    ),
    *_pmpp("vectoradd", "fp16 addition", {"size": 16384}, lambda case: 6 * case["size"] ** 2),
    *_pmpp("vectorsum", "Sum of a vector", {"size": 52_428_800}, lambda case: 4 * case["size"]),
    BoardSpec(
        "trimul",
        "Triangle multiplicative update",
        TimingProfile.EVENTS,
        module="trimul",
        ranked=cases("seqlen bs dim distribution", _TRIMUL_SHAPES),
        traffic=lambda case: 8 * case["bs"] * case["seqlen"] ** 2 * case["dim"],
    ),
    BoardSpec(
        "amd-fp8-mm",
        "Block-scaled FP8 matrix product",
        _HOST_CLOCK,
        module="amd_fp8_mm",
        ranked=cases("m n k", ((m, n, k) for m in (1024, 6144) for n, k in _FP8_LAYERS)),
        traffic=lambda case: (case["m"] + case["n"]) * case["k"] + 2 * case["m"] * case["n"],
    ),
    BoardSpec("amd-identity", "Copy of a vector", _HOST_CLOCK),
    BoardSpec(
        "amd-mixture-of-experts",
        "Mixture-of-experts layer",
        _HOST_CLOCK,
        small_cases=cases(
            "dhidden dexpert nroutedexperts nsharedexperts nexpertspertoken bs seqlen",
            [(256, 128, 4, 1, 4, 1, 32)],
        ),
    ),
    BoardSpec(
        "amd-mla-decode",
        "Multi-head latent attention (MLA), decoding",
        _HOST_CLOCK,
        no_grad=True,
        ranks_last=True,
        small_cases=cases("batchsize dim dq prefill", [(1, 128, 64, 16)]),
    ),
    _aiter("amd-mxfp4-mm", "MXFP4 quantisation and matrix product"),
    _aiter("amd-moe-mxfp4", "MXFP4 mixture-of-experts layer"),
    _aiter("amd-mixed-mla", "Multi-head latent attention (MLA) on a quantised cache"),
    _distributed("amd-all2all", "All-to-all dispatch and combine"),
    _distributed("amd-gemm-rs", "Matrix product, then reduce-scatter"),
    _distributed("amd-ag-gemm", "All-gather, then matrix product"),
    _nvfp4(
        "nvfp4_gemv",
        "matrix-vector product",
        TimingProfile.EVENTS_4G,
        _until(_FLUSHED, "2025-11-10 20:01"),
    ),
    _nvfp4(
        "nvfp4_gemm",
        "matrix product",
        TimingProfile.BATCH_50,
        _until(TimingProfile.EVENTS_4G, "2025-11-30 15:17"),
        _until(TimingProfile.BATCH_50_4G, "2025-12-02 18:56"),
    ),
    _nvfp4("nvfp4_dual_gemm", "dual matrix product with SiLU", TimingProfile.BATCH_50),
    _nvfp4("modal_nvfp4_dual_gemm", "dual matrix product, on Modal", TimingProfile.BATCH_50),
    _nvfp4(
        "nvfp4_group_gemm",
        "grouped matrix product",
        TimingProfile.BATCH_15,
        _until(TimingProfile.EVENTS_4G, "2026-01-25 00:05"),
    ),
    _helion("causal_conv1d", "Causal depthwise 1D convolution"),
    _helion("fp8_quant", "FP8 quantisation by groups"),
    _helion("gated_deltanet_chunk_fwd_h", "Gated DeltaNet: states between chunks"),
    _helion("gated_deltanet_chunk_fwd_o", "Gated DeltaNet: outputs of chunks"),
    _helion("gated_deltanet_recompute_w_u", "Gated DeltaNet: WY representation"),
    BoardSpec("qr", "Batched QR factorisation, first edition", TimingProfile.BATCH_SIZED),
    BoardSpec("qr_v2", "Batched QR factorisation", TimingProfile.BATCH_SIZED),
    BoardSpec("eigh", "Batched symmetric eigendecomposition", TimingProfile.BATCH_SIZED),
    BoardSpec("cholesky", "Batched Cholesky factorisation", TimingProfile.BATCH_SIZED),
    BoardSpec(
        "princeton_cross_entropy",
        "Cross-entropy, forward and backward",
        TimingProfile.EVENTS_MEDIAN,
        # Until then it timed one input again and again, with nothing queued before it.
        earlier=(_until(None, "2026-04-08 21:05"),),
        convention=CROSS_ENTROPY,
        small_cases=cases("batch_size vocab_size", [(8, 32000)]),
    ),
    # The rest are our own problems, for the operations that benchmark reports measure.
    BoardSpec(
        "linear_int8",
        "Linear layer with int8 weights",
        _FLUSHED,
        module="linear_int8",
        ranked=cases("m n k", ((5120, 5120, 5120), (65536, 1280, 3840))),
        traffic=lambda case: 2 * case["m"] * (case["k"] + case["n"]) + case["n"] * case["k"],
    ),
    BoardSpec(
        "matmul_f32",
        "fp32 matrix product",
        _FLUSHED,
        module="matmul_f32",
        ranked=({"size": 512},),
        traffic=lambda case: 12 * case["size"] ** 2,
    ),
    BoardSpec(
        "reduction_f32",
        "Sum of an fp32 vector",
        _FLUSHED,
        module="reduction_f32",
        ranked=({"size": 16_000_000},),
        traffic=lambda case: 4 * case["size"],
    ),
    BoardSpec(
        "vectoradd_f32",
        "fp32 addition",
        _FLUSHED,
        module="vectoradd_f32",
        ranked=({"size": 32_000_000},),
        traffic=lambda case: 12 * case["size"],
    ),
)

BOARDS = {board.name: board for board in sorted(_BOARDS, key=lambda board: board.name)}
#: The version and the ranked cases of each board that we define ourselves.
VERSIONS = {name: board.version for name, board in BOARDS.items() if board.module}
RANKED = {name: BOARDS[name].ranked for name in VERSIONS}
#: For the others, `CheckoutProblem.score_digest` at commit f83cb92 of gpu-mode/reference-kernels.
SCORE_DIGESTS = {
    "amd-identity": "4586d4a168e5",
    "amd-mixed-mla": "9be31b5173fd",
    "amd-mixture-of-experts": "45132b4e07ac",
    "amd-mla-decode": "7b1e1416092e",
    "amd-moe-mxfp4": "c18cb742835e",
    "amd-mxfp4-mm": "cb10cdbd2315",
    "causal_conv1d": "1d42c0372008",
    "cholesky": "44bad9c14114",
    "conv2d": "9f64cc10eafb",
    "eigh": "6069c668b85a",
    "fp8_quant": "919c0d7868f1",
    "gated_deltanet_chunk_fwd_h": "33338ffc865f",
    "gated_deltanet_chunk_fwd_o": "33338ffc865f",
    "gated_deltanet_recompute_w_u": "33338ffc865f",
    "grayscale": "cbf0b0f55289",
    "histogram": "a754062085ae",
    "matmul": "bfff8dbe7957",
    "modal_nvfp4_dual_gemm": "2f6369176312",
    "nvfp4_dual_gemm": "2f6369176312",
    "nvfp4_gemm": "f8f43765e9bb",
    "nvfp4_gemv": "ece454d09548",
    "nvfp4_group_gemm": "c4864e779bd2",
    "prefixsum": "dc3a369c4ded",
    "princeton_cross_entropy": "28abbecc9409",
    "qr": "0ca27d3a43aa",
    "qr_v2": "f1911e735f35",
    "sort": "0a27d5f60ef6",
    "vectoradd": "cbf0b0f55289",
    "vectorsum": "472ebdcd4721",
}
#: Until then, in UTC, the board ranked other cases, so no score of ours compares with a claim.
_CASES_SINCE = {
    "amd-mixed-mla": "2026-03-05 07:06",
    "amd-mixture-of-experts": "2025-04-29 19:39",
    "amd-moe-mxfp4": "2026-03-05 05:56",
    "amd-mxfp4-mm": "2026-03-06 15:55",
    "causal_conv1d": "2026-03-14 17:30",
    "conv2d": "2025-02-23 16:36",
    "eigh": "2026-06-26 21:25",
    "fp8_quant": "2026-03-14 17:30",
    "gated_deltanet_chunk_fwd_h": "2026-03-14 13:32",
    "gated_deltanet_chunk_fwd_o": "2026-03-14 13:32",
    "gated_deltanet_recompute_w_u": "2026-03-14 13:32",
    "histogram": "2025-02-23 16:14",
    "nvfp4_gemm": "2025-11-29 20:01",
    "prefixsum": "2025-02-23 02:00",
    "sort": "2025-02-23 02:00",
    "vectorsum": "2025-02-23 01:10",
}


def timing_profile(name: str, submitted: datetime | None = None) -> TimingProfile | None:
    """The profile that the board used on that date (by default today), or None if it is unknown."""
    if (board := BOARDS.get(name)) is None:
        return None
    unlike = [_until(None, _CASES_SINCE[name])] if name in _CASES_SINCE else []
    eras = (profile for profile, end in (*unlike, *board.earlier) if submitted and submitted < end)
    return next(eras, board.profile)


def profiles_ever_used(name: str) -> set[TimingProfile | None]:
    board = BOARDS.get(name)
    return {board.profile, *(profile for profile, _ in board.earlier)} if board else set()
