"""Our own definitions of the boards. This module, `boards`, `cases` and `floor` need no torch."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from mirror.kernels.problems.boards import BOARDS, VERSIONS

if TYPE_CHECKING:
    from mirror.kernels.problems.problem import Problem


def load_problem(board: str) -> Problem | None:
    if board not in VERSIONS:
        return None
    module = import_module(f"{__name__}.{BOARDS[board].module}")
    problem: Problem = module.PROBLEM(board, VERSIONS[board])
    return problem
