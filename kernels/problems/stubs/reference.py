"""The board's reference, for submissions that fall back on it or test themselves."""

import os
from typing import Any

import torch

from mirror.kernels.problems import load_problem
from mirror.kernels.problems.problem import Problem
from mirror.kernels.problems.stubs.utils import match_reference


def _problem() -> Problem:
    problem = load_problem(os.environ["MIRROR_BOARD"])
    assert problem is not None, "only a defined board gets this module"
    return problem


def ref_kernel(data: Any) -> Any:
    answer = _problem().reference(data)
    return data[-1].copy_(answer) if _problem().reference_fills_buffer else answer


def generate_input(*values: Any, **given: Any) -> Any:
    example = _problem().tests[0]
    names = _problem().generator_arguments.split()
    case = {**example, **dict(zip(names, values, strict=False)), **given}
    seed = case.pop("seed", 0)
    return _problem().generate(case, torch.Generator(os.environ["MIRROR_DEVICE"]).manual_seed(seed))


def check_implementation(data: Any, output: torch.Tensor) -> tuple[bool, str]:
    tolerance = _problem().tolerance(_problem().ranked[-1])
    return match_reference(data, output, _problem().reference, tolerance.rtol, tolerance.atol)
