"""Set an answer against the wanted one, element by element."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch

# Bounds the float64 temporaries to a few hundred megabytes each.
_CHUNK = 1 << 25


@dataclass(frozen=True)
class Tolerance:
    """An element passes when |got - want| <= atol + rtol * |want|."""

    rtol: float = 1e-5
    atol: float = 1e-8
    #: Whether the limit is the larger of the two terms, and not their sum.
    either: bool = False


EXACTLY = Tolerance(0, 0)


class Differences(NamedTuple):
    misses: int
    largest_error: float
    #: The largest error as a share of the tolerance.
    worst: float


def compare(got: torch.Tensor, want: torch.Tensor, tolerance: Tolerance) -> Differences:
    if not want.numel() or (got.dtype == want.dtype and torch.equal(got, want)):
        return Differences(0, 0.0, 0.0)
    misses, largest, worst = 0, 0.0, 0.0
    for error, share in _errors(got, want, tolerance):
        misses += int((share > 1).sum())
        largest, worst = max(largest, float(error.max())), max(worst, float(share.max()))
    return Differences(misses, largest, worst)


def wrong_elements(got: torch.Tensor, want: torch.Tensor, tolerance: Tolerance) -> torch.Tensor:
    """True for each element that is out of tolerance."""
    return torch.cat([share > 1 for _, share in _errors(got, want, tolerance)]).view(got.shape)


def in_chunks(got: torch.Tensor, want: torch.Tensor) -> Iterator[tuple[torch.Tensor, ...]]:
    """Flat parts of both, side by side."""
    return zip(*(torch.split(tensor.reshape(-1), _CHUNK) for tensor in (got, want)), strict=True)


def _errors(
    got: torch.Tensor, want: torch.Tensor, tolerance: Tolerance
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """For one chunk after another: each element's error, and that as a share of its tolerance."""
    for got_part, want_part in in_chunks(got, want):
        ours, theirs = want_part.double(), got_part.double()
        same = (theirs == ours) | (theirs.isnan() & ours.isnan())
        error = (theirs - ours).abs_().nan_to_num_(math.inf, math.inf).masked_fill_(same, 0)
        limit = ours.abs().mul_(tolerance.rtol)
        share = error / (limit.clamp_min_ if tolerance.either else limit.add_)(tolerance.atol)
        yield error, share.nan_to_num_(math.inf, math.inf).masked_fill_(same, 0)
