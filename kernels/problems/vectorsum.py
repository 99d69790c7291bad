"""`vectorsum_v2`: the sum of an fp32 vector with a random mean and spread."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, normal, uniform, unwritten


class VectorSum(Problem):
    tests = tuple({"size": size} for size in (1023, 1024, 1025, 2048, 4096))

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        return ({"size": choose.randrange(20_001, 40_000, 2)},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        mean, spread = uniform(random) * 200 - 100, uniform(random) * 9.9 + 0.1
        values = normal(random, case["size"]).mul_(spread).add_(mean)
        return values, unwritten(1, dtype=torch.float, device=random.device)

    def reference(self, data: Data) -> torch.Tensor:
        return torch.sum(data[0], dtype=torch.double).float()

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        values = data[0].double()
        # Rounding errors scale with the terms and not with their sum, which may be near zero.
        return values.sum(), Tolerance(rtol=0, atol=2**-17 * float(values.abs().sum()))


PROBLEM = VectorSum
