"""Which elements of an answer depend on how a sort, a top-k or an argmax breaks its ties."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import torch

from mirror.kernels.contestant.arena import tensors_in
from mirror.kernels.judge.graded import GradedProblem
from mirror.kernels.problems.comparison import EXACTLY, Tolerance, wrong_elements
from mirror.kernels.problems.problem import Data

# Each breaks a tie of two the other way one time in two.
_SHUFFLES = 32
# Two keys move towards each other, and are then rounded.
_NUDGES_APART = 3
# From the middle of the values that were seen, in widths of their range.
_MOST_WIDTHS = 1.5
_LARGEST = 1e37

_Keys = Callable[[], tuple[torch.Tensor, int, float]]


def tied_elements(
    problem: GradedProblem,
    data: Data,
    output: Data,
    answer: Data,
    tolerances: Sequence[Tolerance],
    nudge: float,
) -> list[torch.Tensor]:
    """For each tensor, True where ties excuse `output`. Empty if the reference breaks none."""
    parts = _shuffled_parts(problem, data, answer, dict(enumerate(tolerances)), nudge)
    got = tensors_in(output)
    return [part.excused(got[place]) for place, part in parts.items()]


def picks_other_keys(
    problem: GradedProblem, data: Data, got: torch.Tensor, answer: Data, place: int, nudge: float
) -> bool | None:
    """None unless that tensor of the answer is seen to be indices into the reference's keys."""
    part = _shuffled_parts(problem, data, answer, {place: EXACTLY}, nudge).get(place)
    return not part.excused(got).all() if part and part.has_moved_as_indices else None


def _shuffled_parts(
    problem: GradedProblem,
    data: Data,
    answer: Data,
    tolerances: Mapping[int, Tolerance],
    nudge: float,
) -> dict[int, "_Part"]:
    """For the places in the answer that have a tolerance. Empty if the reference breaks no ties."""
    keys, wanted = cache(lambda: problem.last_keys(data, nudge)), tensors_in(answer)
    parts: dict[int, _Part] = {}
    for turn in range(_SHUFFLES):
        if not (others := problem.answer_when_shuffled(data, answer, nudge)):
            return {}
        parts = parts or {
            place: _Part(wanted[place], tolerance, keys) for place, tolerance in tolerances.items()
        }
        for place, part in parts.items():
            part.add(others[place], is_late=2 * turn >= _SHUFFLES)
    return parts


class _Part:
    """One tensor of the answer, and what other orders of ties do to it."""

    def __init__(self, want: torch.Tensor, tolerance: Tolerance, keys: _Keys) -> None:
        self._want, self._tolerance, self._keys = want, tolerance, keys
        self._moved = torch.zeros_like(want, dtype=torch.bool)
        self._ends = _ends(want)
        #: How many elements first moved in a late shuffle.
        self._late = 0
        #: Whether it has behaved as indices into the keys do.
        self._is_indices = not want.is_floating_point()

    def add(self, other: torch.Tensor, *, is_late: bool) -> None:
        moved = wrong_elements(other, self._want, self._tolerance)
        self._late += int((moved & ~self._moved).count_nonzero()) if is_late else 0
        self._moved |= moved
        self._ends = _ends(torch.cat([self._ends, _ends(other)]))
        if self._is_indices and moved.any():
            self._is_indices = bool(self._picks_equal_keys(other).all())

    @property
    def has_moved_as_indices(self) -> bool:
        return self._is_indices and bool(self._moved.any())

    def excused(self, got: torch.Tensor) -> torch.Tensor:
        if self.has_moved_as_indices:
            return self._picks_equal_keys(got)
        # While shuffles still move new elements, another order may move yet others.
        others = wrong_elements(got, self._want, self._tolerance) & ~self._moved
        is_plausible = int(others.count_nonzero()) <= self._late
        # No order of ties gives a value that is far from all those seen.
        least, most = self._ends
        is_near: torch.Tensor = (_finite(got) - (least + most) / 2).abs() <= _MOST_WIDTHS * (
            most - least
        )
        return (self._moved | others if is_plausible else self._moved) & is_near

    def _picks_equal_keys(self, indices: torch.Tensor) -> torch.Tensor:
        keys, axis, share = self._keys()
        keys = keys.to(indices.device)
        side, shape = keys.shape[axis], [*keys.shape[:axis], -1, *keys.shape[axis + 1 :]]
        if not keys.numel() or indices.numel() % (keys.numel() // side):
            return torch.zeros_like(self._moved)
        both = indices, self._want
        valid = [one.long().clamp(0, side - 1) for one in both]
        theirs, ours = (keys.gather(axis, one.reshape(shape)).view(one.shape) for one in valid)
        equal = ~wrong_elements(theirs, ours, Tolerance(_NUDGES_APART * share, 0))
        repeats = [(one.reshape(shape).sort(axis)[0].diff(dim=axis) == 0).any() for one in valid]
        return equal & (valid[0] == indices) & (valid[1] == self._want) & (repeats[0] <= repeats[1])


def _finite(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.float().clamp(-_LARGEST, _LARGEST)


def _ends(tensor: torch.Tensor) -> torch.Tensor:
    """Its least and greatest value."""
    return torch.stack(_finite(tensor if tensor.numel() else tensor.new_zeros(1)).aminmax())
