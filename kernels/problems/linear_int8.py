"""`linear_int8`: bf16 activations (m, k) times the transpose of int8 weights (n, k), in bf16."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case, cases
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem

_TESTS = ((64, 128, 128), (200, 256, 320), (130, 384, 256))
_ROWS_AT_ONCE = 1 << 14
# The root mean square of a weight, and so of one term of a sum.
_TERM = 74


class LinearInt8(Problem):
    generator_arguments = "m n k seed"
    tests = cases("m n k", _TESTS)
    baseline_name = "cuBLAS on bf16 weights"

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        sides = {side: choose.randrange(48, 256, 32) for side in "nk"}
        return ({"m": choose.randrange(33, 256, 2), **sides},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        m, n, k, device = case["m"], case["n"], case["k"], random.device
        return (
            torch.randn(m, k, dtype=torch.bfloat16, generator=random, device=device),
            torch.randint(-128, 128, (n, k), dtype=torch.int8, generator=random, device=device),
        )

    def reference(self, data: Data) -> torch.Tensor:
        return self.baseline(self.baseline_inputs(data))

    def baseline_inputs(self, data: Data) -> Data:
        # bf16 holds every int8 exactly.
        return data[0], data[1].bfloat16()

    def baseline(self, data: Data) -> torch.Tensor:
        return torch.nn.functional.linear(*data)

    def tolerance(self, case: Case) -> Tolerance:
        # cuBLAS may round the parts of a sum to bf16, and those do not shrink when they cancel.
        return Tolerance(rtol=2**-6, atol=2**-7 * _TERM * case["k"] ** 0.5)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        activations, weights = data[0], data[1].double()
        # The largest result would take 13 GB in float64, so it is kept in float32.
        parts = [(rows.double() @ weights.T).float() for rows in activations.split(_ROWS_AT_ONCE)]
        atol = 2**-9 * _TERM * weights.shape[1] ** 0.5
        return torch.cat(parts), Tolerance(rtol=2**-7, atol=atol)


PROBLEM = LinearInt8
