"""`grayscale_v2`: the luma of a square fp32 RGB image."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, uniform, unwritten

_LUMA = (0.2989, 0.5870, 0.1140)


class Grayscale(Problem):
    reference_fills_buffer = True
    tests = tuple({"size": size} for size in (128, 256, 512))

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        return ({"size": choose.randrange(130, 256, 4)},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        size = case["size"]
        out = unwritten(size, size, dtype=torch.float, device=random.device)
        return uniform(random, size, size, 3), out

    def reference(self, data: Data) -> torch.Tensor:
        return _luma(data[0], torch.float)

    def tolerance(self, case: Case) -> Tolerance:
        return Tolerance(1e-4, 1e-4)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        # Eight fp32 steps, for three rounded weights and five operations.
        return _luma(data[0], torch.double), Tolerance(rtol=2**-20, atol=2**-24)


def _luma(image: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    luma = torch.zeros(image.shape[:2], dtype=dtype, device=image.device)
    for channel, weight in zip(image.unbind(-1), _LUMA, strict=True):
        luma.add_(channel, alpha=weight)
    return luma


PROBLEM = Grayscale
