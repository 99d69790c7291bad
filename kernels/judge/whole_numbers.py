"""A tolerance of 1% lets index 30,001 pass for 30,000, so integers are checked apart."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import torch

from mirror.kernels.contestant.arena import tensors_in
from mirror.kernels.judge.doubts import rule_out_ties
from mirror.kernels.judge.graded import GradedProblem, Undecidable
from mirror.kernels.judge.ties import picks_other_keys
from mirror.kernels.problems.comparison import EXACTLY, Tolerance, compare
from mirror.kernels.problems.problem import Data
from mirror.kernels.problems.rule import Rule

_NUDGES, _COARSEST_NUDGE = 4, 1e-2
# Several times what the coarsest nudge does to a rounded float.
_SMALL_STEP = Tolerance(0.05, 1)
# With no float input to move, so few differences may still be rounding inside the reference.
_FEW = 0.1

_InFloat64 = Callable[[], list[torch.Tensor] | None]


class WholeNumbers:
    """For outputs that have passed the corpus's rule."""

    def __init__(self, problem: GradedProblem) -> None:
        self._problem = problem
        #: The places of the answer's tensors that rounding moves, such as quantized floats.
        self._rounded: set[int] = set()

    def first_wrong(
        self, rule: Rule, data: Data, output: Data, answer: Data, in_float64: _InFloat64
    ) -> int | None:
        """The place of a tensor of integers that neither rounding nor ties can explain."""
        if rule.atol >= 1:  # Its author meant that for integers.
            return None
        exactly, wanted = replace(rule, rtol=0, atol=0), tensors_in(answer)
        for place, (got, want) in enumerate(zip(tensors_in(output), wanted, strict=True)):
            is_exempt = want.is_floating_point() or place in self._rounded
            if is_exempt or not exactly.complaint(got, want):
                continue
            if self._rounding_explains(rule, data, got, answer, place, in_float64):
                continue
            alone = [*wanted[:place], got, *wanted[place + 1 :]]
            with suppress(Undecidable):
                rule_out_ties(self._problem, exactly, data, alone, answer)
                return place
        return None

    def _rounding_explains(
        self,
        rule: Rule,
        data: Data,
        got: torch.Tensor,
        answer: Data,
        place: int,
        in_float64: _InFloat64,
    ) -> bool:
        problem, want = self._problem, tensors_in(answer)[place]
        nudge = min(rule.rtol, _COARSEST_NUDGE)
        if (differs := picks_other_keys(problem, data, got, answer, place, nudge)) is not None:
            return not differs
        if _came_from_floats(want):
            return True
        others = [problem.answer_when_nudged(data, answer, nudge)[place] for _ in range(_NUDGES)]
        others += [exact[place]] if (exact := in_float64()) else []
        if not (moved := sum(_misses(other, want) for other in others)):
            return _misses(got, want) <= _FEW * want.numel()
        # A rounded float moves by small steps, and an index jumps.
        if 2 * sum(_misses(other, want, _SMALL_STEP) for other in others) < moved:
            self._rounded.add(place)
        return place in self._rounded


def _came_from_floats(want: torch.Tensor) -> bool:
    """Whether it fits a float type exactly, at a size where that type lacks most integers."""
    wide = want.double()
    return any(
        wide.abs().max() > 2 / torch.finfo(dtype).eps and torch.equal(wide.to(dtype).double(), wide)
        for dtype in (torch.bfloat16, torch.half, torch.float)
    )


def _misses(got: torch.Tensor, want: torch.Tensor, tolerance: Tolerance = EXACTLY) -> int:
    return compare(got, want, tolerance).misses
