"""One record for each board that mirror knows. Judging a claim reads these, and needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from mirror.kernels.problems.cases import Case, cases
from mirror.values.timing import TimingProfile


@dataclass(frozen=True)
class BoardSpec:
    name: str
    #: How the board takes a time today.
    profile: TimingProfile
    #: The module of this package whose `PROBLEM` defines it. None if only a checkout can.
    module: str | None = None
    #: The cases that decide its score.
    ranked: tuple[Case, ...] = ()
    #: The bytes that a right answer must read or write at least once.
    traffic: Callable[[Case], int] | None = None
    #: Raise it whenever the inputs, checks or cases change. Older runs then stop counting.
    version: str = "1"
    #: Before this date, the board was timed by the host's clock.
    host_clock_until: datetime | None = None


def _conv2d_traffic(case: Case) -> int:
    size, window, channels = case["size"], case["kernelsize"], case["channels"]
    pixels = size**2 + (size - window + 1) ** 2
    return int(4 * channels * (case["batch"] * pixels + channels * window**2))


def _pmpp(name: str, ranked: Case, traffic: Callable[[Case], int]) -> list[BoardSpec]:
    """A practice problem has two boards, and we define the newer one."""
    got_events = datetime(2025, 9, 11, tzinfo=UTC)
    return [
        BoardSpec(name, _HOST_CLOCK),
        BoardSpec(f"{name}_v2", _FLUSHED, name, (ranked,), traffic, host_clock_until=got_events),
    ]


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
    *_pmpp("conv2d", {"size": 256, "kernelsize": 32, "channels": 128, "batch": 1}, _conv2d_traffic),
    *_pmpp("grayscale", {"size": 16384}, lambda case: 16 * case["size"] ** 2),
    *_pmpp("histogram", {"size": 10_485_760, "contention": 10}, lambda case: case["size"]),
    *_pmpp(
        "matmul",
        {"m": 4096, "n": 5120, "k": 4096},
        lambda case: 2 * ((case["m"] + case["n"]) * case["k"] + case["m"] * case["n"]),
    ),
    *_pmpp("prefixsum", {"size": 1 << 28}, lambda case: 8 * case["size"]),
    *_pmpp("sort", {"size": 100_000_000, "offset": 6252}, lambda case: 8 * case["size"]),
    *_pmpp("vectoradd", {"size": 16384}, lambda case: 6 * case["size"] ** 2),
    *_pmpp("vectorsum", {"size": 52_428_800}, lambda case: 4 * case["size"]),
    BoardSpec(
        "trimul",
        TimingProfile.EVENTS,
        module="trimul",
        ranked=cases("seqlen bs dim distribution", _TRIMUL_SHAPES),
        traffic=lambda case: 8 * case["bs"] * case["seqlen"] ** 2 * case["dim"],
    ),
    BoardSpec(
        "amd-fp8-mm",
        _HOST_CLOCK,
        module="amd_fp8_mm",
        ranked=cases("m n k", ((m, n, k) for m in (1024, 6144) for n, k in _FP8_LAYERS)),
        traffic=lambda case: (case["m"] + case["n"]) * case["k"] + 2 * case["m"] * case["n"],
    ),
    BoardSpec("amd-identity", _HOST_CLOCK),
    BoardSpec("amd-mixture-of-experts", _HOST_CLOCK),
    BoardSpec("amd-mla-decode", _HOST_CLOCK),
    # The rest are our own problems, for the operations that benchmark reports measure.
    BoardSpec(
        "linear_int8",
        _FLUSHED,
        module="linear_int8",
        ranked=cases("m n k", ((5120, 5120, 5120), (65536, 1280, 3840))),
        traffic=lambda case: 2 * case["m"] * (case["k"] + case["n"]) + case["n"] * case["k"],
    ),
    BoardSpec(
        "matmul_f32",
        _FLUSHED,
        module="matmul_f32",
        ranked=({"size": 512},),
        traffic=lambda case: 12 * case["size"] ** 2,
    ),
    BoardSpec(
        "reduction_f32",
        _FLUSHED,
        module="reduction_f32",
        ranked=({"size": 16_000_000},),
        traffic=lambda case: 4 * case["size"],
    ),
    BoardSpec(
        "vectoradd_f32",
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


def timing_profile(name: str, submitted: datetime | None = None) -> TimingProfile | None:
    """The profile that the board used on that date (by default today), or None if it is unknown."""
    if (board := BOARDS.get(name)) is None:
        return None
    if submitted and board.host_clock_until and submitted < board.host_clock_until:
        return TimingProfile.HOST_CLOCK
    return board.profile
