"""`vectoradd_v2`: the sum of two square fp16 matrices."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, unwritten


class VectorAdd(Problem):
    reference_fills_buffer = True
    tests = tuple({"size": size} for size in (127, 128, 129, 256, 512))

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        return ({"size": choose.randrange(131, 256, 2)},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        size = case["size"]
        a, b, out = (unwritten(size, size, dtype=torch.half, device=random.device) for _ in "abc")
        return a.normal_(generator=random), b.normal_(generator=random), out

    def reference(self, data: Data) -> torch.Tensor:
        a, b, _ = data
        return torch.add(a, b)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        a, b, _ = data
        # One fp16 step, so that any rounding mode passes.
        return a.double().add_(b), Tolerance(rtol=2**-10, atol=2**-24)


PROBLEM = VectorAdd
