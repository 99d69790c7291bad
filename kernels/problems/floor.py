"""The least time that physics allows, from compulsory memory traffic alone.

Arithmetic is left out, because a better algorithm can beat any count of operations.
"""

import statistics
from collections.abc import Callable

from mirror.kernels.problems.cases import RANKED, Case, parse_case
from mirror.values.claims import Claim
from mirror.values.gpus import find_gpu

#: No GPU starts and ends a kernel in less, on any board.
SHORTEST = 1e-7


def _conv2d(case: Case) -> int:
    size, window, channels = case["size"], case["kernelsize"], case["channels"]
    pixels = size**2 + (size - window + 1) ** 2
    return int(4 * channels * (case["batch"] * pixels + channels * window**2))


#: The bytes that a right answer must read or write at least once.
_TRAFFIC: dict[str, Callable[[Case], int]] = {
    "amd-fp8-mm": lambda case: (case["m"] + case["n"]) * case["k"] + 2 * case["m"] * case["n"],
    "conv2d_v2": _conv2d,
    "grayscale_v2": lambda case: 16 * case["size"] ** 2,
    "histogram_v2": lambda case: case["size"],
    "linear_int8": lambda case: 2 * case["m"] * (case["k"] + case["n"]) + case["n"] * case["k"],
    "matmul_f32": lambda case: 12 * case["size"] ** 2,
    "matmul_v2": lambda case: 2 * ((case["m"] + case["n"]) * case["k"] + case["m"] * case["n"]),
    "prefixsum_v2": lambda case: 8 * case["size"],
    "reduction_f32": lambda case: 4 * case["size"],
    "sort_v2": lambda case: 8 * case["size"],
    "trimul": lambda case: 8 * case["bs"] * case["seqlen"] ** 2 * case["dim"],
    "vectoradd_f32": lambda case: 12 * case["size"],
    "vectoradd_v2": lambda case: 6 * case["size"] ** 2,
    "vectorsum_v2": lambda case: 4 * case["size"],
}


def case_floor(board: str, case: Case, gpu_name: str | None) -> float:
    """`SHORTEST` where the board, the GPU or a parameter is unknown."""
    gpu = find_gpu(gpu_name or "")
    numbers = {name: value for name, value in case.items() if isinstance(value, int)}
    if gpu is None:
        return SHORTEST
    try:
        traffic = _TRAFFIC[board](numbers)
    except KeyError:
        return SHORTEST
    return max(SHORTEST, (traffic - gpu.family.cache_bytes) / gpu.family.bytes_per_second)


def claim_floor(board: str, claim: Claim) -> float:
    if claim.case is not None:
        return case_floor(board, parse_case(claim.case), claim.gpu)
    # A score of another mode may be for other cases than the ranked ones.
    if board not in RANKED or claim.mode not in (None, "leaderboard"):
        return SHORTEST
    return statistics.geometric_mean(case_floor(board, case, claim.gpu) for case in RANKED[board])


def is_impossible(board: str, claim: Claim) -> bool:
    return claim.seconds is not None and claim.seconds < claim_floor(board, claim)
