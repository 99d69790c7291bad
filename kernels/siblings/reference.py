"""The board's reference, for submissions that fall back on it or test themselves."""

import os
from typing import Any

import torch

from mirror.kernels.problems import load_problem
from mirror.kernels.problems.problem import Problem
from mirror.kernels.siblings.utils import match_reference


def _problem() -> Problem:
    problem = load_problem(os.environ["MIRROR_BOARD"])
    assert problem is not None, "only a defined board gets this module"
    return problem


def ref_kernel(data: Any) -> torch.Tensor:
    return _problem().reference(data)


def generate_input(*values: Any, **case: Any) -> Any:
    case.update(zip((*_problem().tests[0], "seed"), values, strict=False))
    random = torch.Generator(os.environ["MIRROR_DEVICE"]).manual_seed(case.pop("seed"))
    return _problem().generate(case, random)


def check_implementation(data: Any, output: torch.Tensor) -> tuple[bool, str]:
    tolerance = _problem().tolerance(_problem().ranked[-1])
    return match_reference(data, output, ref_kernel, tolerance.rtol, tolerance.atol)
