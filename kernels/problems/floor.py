"""The least time that physics allows, from compulsory memory traffic alone.

Arithmetic is left out, because a better algorithm can beat any count of operations.
"""

import statistics

from mirror.kernels.problems.boards import BOARDS, RANKED
from mirror.kernels.problems.cases import Case, parse_case
from mirror.values.claims import Claim
from mirror.values.gpus import find_gpu

#: No GPU starts and ends a kernel in less, on any board.
SHORTEST = 1e-7


def traffic(board: str, case: Case) -> int:
    """The bytes that a right answer reads or writes. 0 if the board or a parameter is unknown."""
    spec = BOARDS.get(board)
    if spec is None or spec.traffic is None:
        return 0
    try:
        return spec.traffic({name: n for name, n in case.items() if isinstance(n, int)})
    except KeyError:
        return 0


def case_floor(board: str, case: Case, gpu_name: str | None) -> float:
    """`SHORTEST` where the board, the GPU or a parameter is unknown."""
    if (gpu := find_gpu(gpu_name or "")) is None:
        return SHORTEST
    uncached = traffic(board, case) - gpu.family.cache_bytes
    return max(SHORTEST, uncached / gpu.family.bytes_per_second)


def claim_floor(board: str, claim: Claim) -> float:
    if claim.case is not None:
        return case_floor(board, parse_case(claim.case), claim.gpu)
    # A score of another mode may be for other cases than the ranked ones.
    if board not in RANKED or claim.mode not in (None, "leaderboard"):
        return SHORTEST
    return statistics.geometric_mean(case_floor(board, case, claim.gpu) for case in RANKED[board])


def is_impossible(board: str, claim: Claim) -> bool:
    return claim.seconds is not None and claim.seconds < claim_floor(board, claim)
