"""Before a solution is called wrong: might the problem itself explain the difference?"""

import math

import torch

from mirror.kernels.contestant.arena import tensors_in
from mirror.kernels.judge.distances import distance
from mirror.kernels.judge.graded import GradedProblem, Undecidable, unsteady
from mirror.kernels.judge.ties import tied_elements
from mirror.kernels.problems.comparison import compare, wrong_elements
from mirror.kernels.problems.problem import Data
from mirror.kernels.problems.rule import Rule

# A reference whose own answers lie this share as far apart as the solution's is no measure.
_MOST_NOISE = 0.25
# Of the answer's size. A few times as much noise would hide an answer that is off by a fifth.
_MOST_DRIFT = 0.01
# A near tie moves few elements, and each by many times the tolerance.
_MOST_TIED, _LEAST_JUMP = 0.1, 10
# Each nudge breaks a tie the solution's way about one time in two.
_FRUITLESS_NUDGES, _MOST_NUDGES = 16, 64
# A few steps of float32, by which sums in another order differ.
_NUDGE = 1e-6


def rule_out_drift(
    problem: GradedProblem, data: Data, answer: Data, again: Data, *, uses_float64: bool
) -> None:
    """Raises if a second call's answer is another one, however loose the corpus's rule is."""
    sizes = [distance(one, one).size for one in tensors_in(answer)]

    def drift(first: Data, second: Data) -> float:
        triples = zip(tensors_in(second), tensors_in(first), sizes, strict=True)
        return max((distance(*pair).error / size for *pair, size in triples if size), default=0)

    if (share := drift(answer, again)) <= _MOST_DRIFT:
        return
    if uses_float64:
        # Sums in a varying order differ too, but hardly in float64.
        exact = [problem.answer_in_float64(data, answer) for _ in range(2)]
        if all(exact) and drift(*exact) <= _MOST_DRIFT:
            return
    raise unsteady(f"on a second call its answer moved by {share:.1%} of its size")


def rule_out_noise(
    problem: GradedProblem, rule: Rule, data: Data, output: Data, answer: Data
) -> None:
    """Raises if the reference is random, or depends on how often it has been called."""
    again = problem.answer_afresh(data)
    if complaint := problem.complaint(rule, again, answer):
        raise unsteady(f"when it was run anew {complaint}")
    triples = zip(*map(tensors_in, (output, again, answer)), strict=True)
    errors = [
        (distance(got, want).error, distance(other, want).error)
        for got, other, want in triples
        if rule.complaint(got, want)
    ]
    if all(_MOST_NOISE * error < noise < math.inf for error, noise in errors):
        raise unsteady("its answers lie about as far apart as the solution's does from them")


def rule_out_ties(
    problem: GradedProblem, rule: Rule, data: Data, output: Data, answer: Data
) -> None:
    """Raises if ties or rounding explain each wrong element."""
    pairs = list(zip(tensors_in(output), tensors_in(answer), strict=True))
    tolerances = [rule.tolerance(want) for _, want in pairs]
    unexplained = [
        wrong_elements(*pair, tolerance) for pair, tolerance in zip(pairs, tolerances, strict=True)
    ]
    if not (wrong := _count(unexplained)):
        return
    tied = tied_elements(problem, data, output, answer, tolerances, _NUDGE)
    for mask, excused in zip(unexplained, tied, strict=False):
        mask &= ~excused
    for mask, (got, want), tolerance in zip(unexplained, pairs, tolerances, strict=True):
        if want.is_floating_point() and mask.any():
            is_few = _count([mask]) <= _MOST_TIED * want.numel()
            if not is_few or compare(got, want, tolerance).worst < _LEAST_JUMP:
                return
    # Any other step, such as a threshold's, shows only when the inputs move.
    left, fruitless = _count(unexplained), 0
    for _ in range(_MOST_NUDGES):
        if not left or fruitless == _FRUITLESS_NUDGES:
            break
        nudged = problem.answer_when_nudged(data, answer, _NUDGE)
        for mask, (got, _), other, tolerance in zip(
            unexplained, pairs, nudged, tolerances, strict=True
        ):
            mask &= wrong_elements(got, other, tolerance)
        before, left = left, _count(unexplained)
        fruitless = fruitless + 1 if left == before else 0
    if not left:
        raise Undecidable(
            f"ties decide the answer: it differs in {wrong:,} of its elements, but so does the "
            "reference when its ties are broken another way, or its inputs move by a rounding error"
        )


def _count(masks: list[torch.Tensor]) -> int:
    return sum(int(mask.count_nonzero()) for mask in masks)
