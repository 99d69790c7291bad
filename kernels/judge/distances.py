"""How far apart two answers are as a whole, and the bound that rounding explains."""

import math
from typing import NamedTuple

import torch

from mirror.kernels.problems.comparison import EXACTLY, Tolerance, compare, in_chunks
from mirror.kernels.problems.rule import Rule

_FLOAT32_SHARE, _HALF_SHARE = 1e-4, 1e-2
# A reference that is further from float64 has steps in it, or no digits left.
_MOST_OWN_ERROR = 0.05
_TIMES_RULE, _LEAST_CAP = 10, 1e-2


class Distance(NamedTuple):
    """Root mean squares, over the elements where the wanted answer is finite."""

    #: Infinite if the other answer is not finite there.
    error: float
    size: float


def distance(got: torch.Tensor, want: torch.Tensor) -> Distance:
    errors = sizes = 0.0
    for theirs, ours in in_chunks(got, want):
        wanted = ours.to(torch.double, copy=True)
        ignored = ~wanted.isfinite()
        sizes += float(torch.linalg.vector_norm(wanted.masked_fill_(ignored, 0))) ** 2
        differences = wanted.sub_(theirs.double()).masked_fill_(ignored, 0)
        errors += float(torch.linalg.vector_norm(differences)) ** 2
    count = max(want.numel(), 1)
    error = math.sqrt(errors / count)
    return Distance(math.inf if math.isnan(error) else error, math.sqrt(sizes / count))


def rounding_bound(usual: torch.Tensor, exact: torch.Tensor, rule: Rule) -> Tolerance | None:
    """How near to `exact` an answer of the `usual` one's dtype can be asked to be.

    That is a share of the answer's size, or about the reference's own error if that is more.
    None if the reference is itself too far off for float64 to say anything.
    """
    if not usual.is_floating_point():
        return EXACTLY if torch.equal(usual, exact.to(usual.dtype)) else None
    own = distance(usual, exact)
    if own.error > _MOST_OWN_ERROR * own.size:
        return None
    share = min(rule.rtol, _FLOAT32_SHARE if usual.element_size() > 2 else _HALF_SHARE)
    largest = compare(usual, exact, EXACTLY).largest_error
    atol = max(share * own.size, min(2 * largest, 16 * own.error))
    # A few huge elements, such as a mask of -1e9, must not excuse any error in the others.
    tolerance = rule.tolerance(exact)
    cap = max(_TIMES_RULE * tolerance.atol, _LEAST_CAP)
    if atol > cap and not compare(usual, exact, tolerance).misses:
        atol = cap
    bound = Tolerance(share, atol)
    return None if compare(usual, exact, bound).misses else bound
