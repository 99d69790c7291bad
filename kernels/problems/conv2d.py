"""`conv2d_v2`: fp32 cross-correlation with stride 1, no padding and no bias."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case, cases
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, full_float32, normal, unwritten

_NAMES = "size kernelsize channels batch"
_TESTS = ((32, 4, 16, 1), (32, 4, 16, 2), (64, 4, 32, 1), (64, 8, 32, 2), (128, 8, 64, 1))


class Conv2d(Problem):
    generator_arguments = "size kernelsize channels batch seed"
    tests = cases(_NAMES, _TESTS)

    @property
    def cpu_tests(self) -> tuple[Case, ...]:
        return self.tests[:2]

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        return cases(_NAMES, [(choose.randrange(16, 32, 4), 4, 16, 3)])

    def generate(self, case: Case, random: torch.Generator) -> Data:
        size, window, channels, batch = (case[name] for name in _NAMES.split())
        side = size - window + 1
        return (
            normal(random, batch, channels, size, size),
            normal(random, channels, channels, window, window),
            unwritten(batch, channels, side, side, dtype=torch.float, device=random.device),
        )

    def reference(self, data: Data) -> torch.Tensor:
        with full_float32():
            return torch.conv2d(data[0], data[1])

    def tolerance(self, case: Case) -> Tolerance:
        return Tolerance(1e-3, 1e-3)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        image, weights = data[0].double(), data[1].double()
        # Room for adding the terms one by one in fp32, but not for TF32 products.
        terms = weights[0].numel()
        return torch.conv2d(image, weights), Tolerance(rtol=2**-20, atol=2**-21 * terms)


PROBLEM = Conv2d
