"""Most solutions in KernelBench's form compile in their constructor, or on their first call."""

from pathlib import Path
from types import ModuleType

import torch

from mirror.kernels.contestant.model_classes import solution_class
from mirror.kernels.contestant.models import build
from mirror.kernels.contestant.pretend_gpu import pretend_cuda_tensors
from mirror.kernels.problems.foreign.kernelbench import ModelFile


def use_until_built(solution: ModuleType) -> None:
    """Construct its model and then call it on tensors with no values, as far as that is needed."""
    if _has_built():
        return
    problem = ModelFile(torch.device("meta"), dialect=None)
    setup, cases = problem.construction(), problem.describe().get("CASES")
    pretend_cuda_tensors()
    with torch.no_grad():
        model = build(solution_class(solution, setup), setup, problem.device)
        if not _has_built():
            model(*problem.draw(cases[0] if cases else {}))


def _has_built() -> bool:
    return any(Path.home().rglob("build.ninja"))
