"""`vectoradd_f32`: the sum of two fp32 vectors."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, normal, unwritten


class VectorAddF32(Problem):
    tests = tuple({"size": size} for size in (1024, 4096, 10_000))
    baseline_name = "torch.add"

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        return ({"size": choose.randrange(20_001, 40_000, 2)},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        out = unwritten(case["size"], dtype=torch.float, device=random.device)
        return normal(random, case["size"]), normal(random, case["size"]), out

    def reference(self, data: Data) -> torch.Tensor:
        return torch.add(data[0], data[1])

    def baseline(self, data: Data) -> torch.Tensor:
        return torch.add(data[0], data[1], out=data[2])

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        return data[0].double().add_(data[1]), Tolerance(rtol=2**-23, atol=0)


PROBLEM = VectorAddF32
