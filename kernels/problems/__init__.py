"""Our own definitions of the boards. This module alone needs no torch."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mirror.kernels.problems.problem import Problem

#: Raise a version whenever its inputs, checks or cases change: older runs then stop counting.
VERSIONS = {
    "matmul_v2": "1",
    "vectoradd_v2": "1",
}


def load_problem(board: str) -> Problem | None:
    if board not in VERSIONS:
        return None
    module = board.removesuffix("_v2").replace("-", "_")
    problem: Problem = import_module(f"{__name__}.{module}").PROBLEM
    return problem
