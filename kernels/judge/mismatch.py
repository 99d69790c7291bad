"""Say where a wrong answer is wrong, and name the cause if a cheap test shows it."""

import math
from collections.abc import Iterable

import numpy as np
import torch

from mirror.kernels.contestant.arena import tensors_in
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.problems.comparison import EXACTLY, Tolerance, compare
from mirror.kernels.problems.problem import Data, is_unwritten
from mirror.output.text import count
from mirror.values.runs import Mismatch

_HEAD_ELEMENTS = 4096
# Several steps of bfloat16, the coarsest type that kernels commonly compute in.
_ROUNDING = 2**-5


def head(output: torch.Tensor) -> torch.Tensor:
    """Enough of an answer to recognise it later."""
    return output.flatten()[:_HEAD_ELEMENTS].clone()


def first_mismatch(
    case: Case, output: torch.Tensor, want: torch.Tensor, wrong: torch.Tensor
) -> Mismatch:
    index = tuple(map(int, np.unravel_index(_first(wrong), wrong.shape)))
    expected, actual = (_json_number(tensor[index].item()) for tensor in (want, output))
    return Mismatch(describe_case(case), index, expected, actual, int(wrong.sum()))


def likely_cause(
    data: Data,
    output: torch.Tensor,
    want: torch.Tensor,
    tolerance: Tolerance,
    wrong: torch.Tensor,
    earlier_heads: Iterable[torch.Tensor],
) -> str | None:
    """A sentence. `earlier_heads` are of the kernel's right answers to other inputs."""
    has_buffer = any(
        tensor.numel() == output.numel() and is_unwritten(tensor) for tensor in tensors_in(data)
    )
    if has_buffer and is_unwritten(output):
        return "The output buffer was never written, or its old contents went into the result"
    if not output.any():
        return "The output is all zeros"
    start, bad = head(output), output[wrong]
    # An answer that is wrong only further on may begin as the earlier ones did by chance.
    if head(wrong).any() and any(torch.equal(start, earlier) for earlier in earlier_heads):
        return "The output is the answer for previous inputs"
    is_blank = (has_buffer and is_unwritten(bad)) or not bad.any()
    if tail := _tail(wrong):
        guess = "was left unwritten" if is_blank else "may have been left unwritten"
        return f"Only the tail is wrong ({tail}), and it {guess}"
    if is_blank:
        return (
            "The wrong elements are zeros"
            if not bad.any()
            else "Some were never written, or are NaNs"
        )
    if nans := int(bad.isnan().sum()):
        return f"The output has {count(nans, 'NaN')}"
    # A small error shows nothing in a single number, or in an answer that involves no arithmetic.
    if want.is_floating_point() and want.numel() > 1 and tolerance != EXACTLY:
        rounding = Tolerance(_ROUNDING, _ROUNDING * float(want.std(correction=0)))
        if not compare(output, want, rounding).misses:
            return "Every error is small, as from a lower precision or a slightly different formula"
    return None


def _tail(wrong: torch.Tensor) -> str | None:
    """The wrong elements in words, if they are the last few of the tensor or along one axis."""
    misses = int(wrong.sum())
    if 2 * misses > wrong.numel():
        return None
    if _first(wrong) == wrong.numel() - misses:
        return f"the last {misses:,} of {wrong.numel():,} elements"
    if wrong.ndim < 2:
        return None
    # A kernel that drops its partial tiles leaves a right block that starts at the origin.
    right = ~wrong
    block = [int(right.movedim(axis, 0).flatten(1).any(1).sum()) for axis in range(wrong.ndim)]
    if math.prod(block) == wrong.numel() - misses and right[tuple(map(slice, block))].all():
        return f"all beyond the first {' x '.join(map(str, block))}"
    return None


def _first(wrong: torch.Tensor) -> int:
    return int(wrong.flatten().byte().argmax())


def _json_number(value: float) -> float | str:
    return value if math.isfinite(value) else str(value)
