"""`sort_v2`: an fp32 vector, made of rows whose means rise by one, in ascending order."""

import math
from random import Random

import torch

from mirror.kernels.problems.cases import Case, cases
from mirror.kernels.problems.comparison import EXACTLY, Tolerance
from mirror.kernels.problems.problem import Data, Problem, normal, uniform, unwritten

# The board adds its seed to the data. These are its public seeds: its secret ones are so large
# that whole rows round to one value.
_TESTS = ((1023, 4242), (1024, 5236), (1025, 1001), (2048, 5531), (4096, 9173))
# The board's seed moves this far over a ranked run.
_DRIFT = 1300


class Sort(Problem):
    reference_fills_buffer = True
    tests = cases("size offset", _TESTS)

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        # No value on the board is negative.
        return ({"size": choose.randrange(5001, 8000, 2), "offset": -2 * _DRIFT},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        size, device = case["size"], random.device
        rows = math.isqrt(size)
        means = torch.arange(rows, device=device) + case["offset"]
        means += (uniform(random) * _DRIFT).long()
        values = normal(random, rows, -(-size // rows)).add_(means[:, None])
        return values.flatten()[:size], unwritten(size, dtype=torch.float, device=device)

    def reference(self, data: Data) -> torch.Tensor:
        return torch.sort(data[0]).values

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        return self.reference(data), EXACTLY


PROBLEM = Sort
