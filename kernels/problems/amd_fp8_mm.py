"""`amd-fp8-mm`: a product of column-major fp8 matrices, scaled in blocks of 128, in bf16."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case, cases
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, full_float32, normal

_BLOCK = 128
_TESTS = (
    (64, 64, 128),
    (64, 1536, 7168),
    (64, 3072, 1536),
    (64, 576, 7168),
    (96, 7168, 256),
    (96, 7168, 2048),
    (96, 4608, 7168),
    (128, 7168, 2304),
    (128, 512, 7168),
    (512, 4096, 512),
    (512, 1536, 7168),
)


class Fp8Matmul(Problem):
    generator_arguments = "m n k seed"
    reference_fills_buffer = True
    tests = cases("m n k", _TESTS)
    ranked_timeout = 180

    @property
    def cpu_tests(self) -> tuple[Case, ...]:
        # The second has the board's partial blocks, at a size that the interpreter can finish.
        return (self.tests[0], {"m": 96, "n": 576, "k": 256})

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        return ({"m": 192, "n": choose.randrange(192, 512, 128), "k": 384},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        m, n, k = case["m"], case["n"], case["k"]
        a, b = (normal(random, k, rows).bfloat16().to(torch.float8_e4m3fnuz) for rows in (m, n))
        a_scale, b_scale = (normal(random, _blocks(k), rows) for rows in (m, _blocks(n)))
        # Zeros, as on the board, where kernels add into it.
        out = torch.zeros(m, n, dtype=torch.bfloat16, device=random.device)
        return a.T, b.T, a_scale.T, b_scale.T, out

    def reference(self, data: Data) -> torch.Tensor:
        with full_float32():
            return _product(data, torch.float).bfloat16()

    def tolerance(self, case: Case) -> Tolerance:
        return Tolerance(rtol=2e-2, atol=1e-3)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        product = _product(data, torch.double)
        # One bf16 step, and fp32 sums whose terms cancel.
        typical = float(product.square().mean().sqrt())
        return product, Tolerance(rtol=2**-7, atol=2**-15 * typical)


def _blocks(length: int) -> int:
    return -(-length // _BLOCK)


def _product(data: Data, dtype: torch.dtype) -> torch.Tensor:
    a, b, a_scale, b_scale, _ = data
    n, k = b.shape
    a_factors = a_scale.repeat_interleave(_BLOCK, 1)[:, :k]
    b_factors = b_scale.repeat_interleave(_BLOCK, 0).repeat_interleave(_BLOCK, 1)[:n, :k]
    return torch.matmul(a.to(dtype).mul_(a_factors), b.to(dtype).mul_(b_factors).T)


PROBLEM = Fp8Matmul
