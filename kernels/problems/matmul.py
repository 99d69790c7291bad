"""`matmul_v2`: the product of two fp16 matrices with elements in [0, 1)."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case, cases
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, unwritten

_TESTS = ((64, 64, 64), (128, 128, 128), (256, 256, 256), (32, 512, 32), (64, 1024, 64))


class Matmul(Problem):
    generator_arguments = "m n k seed"
    tests = cases("m n k", _TESTS)
    # The board's tolerance is finer than one fp16 step, so it demands cuBLAS's very bits.
    board_rule_needs_gpu = True

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        # The board promises multiples of 16, but only ever runs multiples of 32.
        return ({side: choose.randrange(48, 256, 32) for side in "mnk"},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        m, n, k = case["m"], case["n"], case["k"]
        a, b, out = (
            unwritten(*shape, dtype=torch.half, device=random.device)
            for shape in ((m, k), (k, n), (m, n))
        )
        return a.uniform_(generator=random), b.uniform_(generator=random), out

    def reference(self, data: Data) -> torch.Tensor:
        a, b, _ = data
        return torch.matmul(a, b)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        a, b, _ = data
        # No term is negative, so errors are relative. Two fp16 steps leave room for a split
        # along k with rounded partial sums, but not for accumulating in fp16.
        return a.double() @ b.double(), Tolerance(rtol=2**-9, atol=2**-24)


PROBLEM = Matmul
