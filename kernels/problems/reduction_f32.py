"""`reduction_f32`: the job of `vectorsum_v2`, beside a baseline and with room for fp32 sums."""

import torch

from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.comparison import Tolerance, compare
from mirror.kernels.problems.problem import Data
from mirror.kernels.problems.vectorsum import VectorSum


class ReductionF32(VectorSum):
    baseline_name = "torch.sum"

    def baseline(self, data: Data) -> torch.Tensor:
        return torch.sum(data[0])

    def board_complaint(self, case: Case, data: Data, output: Data) -> str | None:
        exact, strict = self.exact(data)
        misses = compare(output, exact, Tolerance(rtol=0, atol=8 * strict.atol)).misses
        return "the sum was wrong" if misses else None


PROBLEM = ReductionF32
