"""`prefixsum_v2`: the running sums of an fp32 vector."""

import math
from random import Random

import torch

from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, normal, unwritten


class PrefixSum(Problem):
    tests = tuple({"size": size} for size in (1023, 1024, 1025, 2048, 4096))

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        return ({"size": choose.randrange(20_001, 40_000, 2)},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        size = case["size"]
        return normal(random, size), unwritten(size, dtype=torch.float, device=random.device)

    def reference(self, data: Data) -> torch.Tensor:
        return torch.cumsum(data[0], 0, dtype=torch.double).float()

    def tolerance(self, case: Case) -> Tolerance:
        # This is 16% for the ranked case.
        slack = 1e-5 * math.sqrt(case["size"])
        return Tolerance(slack, slack)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        sums = torch.cumsum(data[0], 0, dtype=torch.double)
        # A carry that is rounded once for each 256 elements drifts like a random walk.
        steps = 64 + math.sqrt(len(sums) / 256)
        return sums, Tolerance(rtol=0, atol=steps * 2**-23 * float(sums.abs().max()))


PROBLEM = PrefixSum
