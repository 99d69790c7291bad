"""`trimul`: AlphaFold's outgoing triangle multiplicative update, in fp32."""

import math
from random import Random

import torch
from torch.nn.functional import layer_norm, linear

from mirror.kernels.problems.cases import Case, cases
from mirror.kernels.problems.comparison import Tolerance
from mirror.kernels.problems.problem import Data, Problem, full_float32, normal, uniform

_HIDDEN = 128
_NAMES = "seqlen bs dim distribution"
_SHAPES = (
    (32, 1, 128),
    (64, 2, 256),
    (128, 1, 768),
    (256, 1, 128),
    (768, 2, 128),
    (1024, 1, 384),
    (1024, 1, 768),
)


class TriMul(Problem):
    generator_arguments = "seqlen bs dim hiddendim seed nomask distribution"
    # The board means to mask some of these, but passes `nomask` as the text "False", which is
    # true. So its mask is always ones, and a real one is held out.
    tests = cases(_NAMES, ((*shape, kind) for kind in ("normal", "cauchy") for shape in _SHAPES))
    test_timeout = ranked_timeout = 1200

    @property
    def cpu_tests(self) -> tuple[Case, ...]:
        return tuple(case for case in self.tests if case["seqlen"] == 32)

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        return ({**self.tests[0], "mask": "random"},)

    def generate(self, case: Case, random: torch.Generator) -> Data:
        pairs, dim = (case["bs"], case["seqlen"], case["seqlen"]), case["dim"]
        x = normal(random, *pairs, dim)
        if case["distribution"] == "cauchy":
            x.cauchy_(0, 2, generator=random)
        mask = torch.ones(pairs, device=random.device)
        if "mask" in case:
            mask = (uniform(random, *pairs) < 0.5).long()
        weights = {"to_out.weight": normal(random, dim, _HIDDEN) / math.sqrt(dim)}
        for name in ("left_proj", "right_proj", "left_gate", "right_gate", "out_gate"):
            weights[f"{name}.weight"] = normal(random, _HIDDEN, dim) / math.sqrt(_HIDDEN)
        for name, width in (("norm", dim), ("to_out_norm", _HIDDEN)):
            weights |= {f"{name}.{part}": normal(random, width) for part in ("weight", "bias")}
        return x, mask, weights, {"hidden_dim": _HIDDEN, "dim": dim}

    def reference(self, data: Data) -> torch.Tensor:
        with full_float32():
            return _update(data, torch.float)

    def tolerance(self, case: Case) -> Tolerance:
        return Tolerance(2e-2, 2e-2)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        # Ample for fp32. TF32 and fp16 miss it, though the board allows them.
        return _update(data, torch.double), Tolerance(2**-11, 2**-11)


def _update(data: Data, dtype: torch.dtype) -> torch.Tensor:
    x, mask, given, _ = data
    weights = {name: weight.to(dtype) for name, weight in given.items()}

    def norm(name: str, values: torch.Tensor) -> torch.Tensor:
        scale, shift = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return layer_norm(values, scale.shape, scale, shift)

    def project(name: str) -> torch.Tensor:
        return linear(normed, weights[f"{name}.weight"])

    normed = norm("norm", x.to(dtype))
    left, right = (
        project(f"{side}_proj").mul_(mask[..., None]).mul_(project(f"{side}_gate").sigmoid_())
        for side in ("left", "right")
    )
    triangles = torch.einsum("bikh,bjkh->bijh", left, right)
    gated = norm("to_out_norm", triangles).mul_(project("out_gate").sigmoid_())
    return linear(gated, weights["to_out.weight"])


PROBLEM = TriMul
