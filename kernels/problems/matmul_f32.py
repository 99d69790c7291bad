"""`matmul_f32`: the product of two square fp32 matrices with elements in [0, 1)."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, full_float32, uniform, unwritten


class MatmulF32(Problem):
    tests = tuple({"size": size} for size in (32, 64, 128))
    baseline_name = "cuBLAS without TF32"

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        return ({"size": choose.randrange(33, 128, 2)},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        shape = case["size"], case["size"]
        out = unwritten(*shape, dtype=torch.float, device=random.device)
        return uniform(random, *shape), uniform(random, *shape), out

    def reference(self, data: Data) -> torch.Tensor:
        with full_float32():
            return torch.matmul(data[0], data[1])

    def baseline(self, data: Data) -> torch.Tensor:
        return torch.matmul(data[0], data[1], out=data[2])

    def tolerance(self, case: Case) -> Tolerance:
        # No term is negative, so errors are relative. Any order of summing passes.
        return Tolerance(rtol=2**-22 * case["size"] ** 0.5 + 2**-21, atol=0)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        return data[0].double() @ data[1].double(), self.tolerance({"size": len(data[0])})


PROBLEM = MatmulF32
