"""`histogram_v2`: how often each byte occurs, where one fills `contention` percent of the data."""

from random import Random

import torch

from mirror.kernels.problems.cases import Case, cases
from mirror.kernels.problems.comparison import EXACTLY, Tolerance
from mirror.kernels.problems.problem import Data, Problem, uniform, unwritten

_TESTS = ((5120, 10), (7840, 10), (30080, 10), (30080, 90), (100_000, 10))


class Histogram(Problem):
    generator_arguments = "size contention seed"
    reference_fills_buffer = True
    tests = cases("size contention", _TESTS)

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        # One count passes 65,535, which a narrow counter cannot hold.
        return ({"size": choose.randrange(70_000, 90_000, 16), "contention": 100},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        size, device = case["size"], random.device
        drawn = torch.randint(256, (size + 1,), generator=random, dtype=torch.uint8, device=device)
        crowded = uniform(random, size) < case["contention"] / 100
        values = torch.where(crowded, drawn[size], drawn[:size])
        return values, unwritten(256, dtype=torch.int64, device=device)

    def reference(self, data: Data) -> torch.Tensor:
        return torch.bincount(data[0], minlength=256)

    def tolerance(self, case: Case) -> Tolerance:
        return EXACTLY

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        return self.reference(data), EXACTLY


PROBLEM = Histogram
