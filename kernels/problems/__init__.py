"""Our own definitions of the boards. This module and `cases` need no torch."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mirror.kernels.problems.problem import Problem

#: Raise a version whenever its inputs, checks or cases change: older runs then stop counting.
VERSIONS = {
    "amd-fp8-mm": "1",
    "conv2d_v2": "1",
    "grayscale_v2": "1",
    "histogram_v2": "1",
    "linear_int8": "1",
    "matmul_f32": "1",
    "matmul_v2": "1",
    "prefixsum_v2": "1",
    "reduction_f32": "1",
    "sort_v2": "1",
    "trimul": "1",
    "vectoradd_f32": "1",
    "vectoradd_v2": "1",
    "vectorsum_v2": "1",
}


def load_problem(board: str) -> Problem | None:
    if board not in VERSIONS:
        return None
    module = import_module(f"{__name__}.{board.removesuffix('_v2').replace('-', '_')}")
    problem: Problem = module.PROBLEM(board, VERSIONS[board])
    return problem
