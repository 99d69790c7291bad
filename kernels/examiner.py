"""Set fresh inputs, and mark the answers by the board's rule and by our stricter check."""

import math
import secrets
from typing import NamedTuple

import torch

from mirror.kernels.devices import Device
from mirror.kernels.failures import Stop
from mirror.kernels.problems.problem import Case, Data, Problem, Tolerance, describe_case
from mirror.values.runs import Result

# Bounds the float64 temporaries to a few hundred megabytes each.
_CHUNK = 1 << 25


class Comparison(NamedTuple):
    misses: int
    #: The largest error as a share of the tolerance.
    worst: float


def compare(got: torch.Tensor, want: torch.Tensor, tolerance: Tolerance) -> Comparison:
    misses, worst = 0, 0.0
    parts = (torch.split(tensor.reshape(-1), _CHUNK) for tensor in (got, want))
    for got_part, want_part in zip(*parts, strict=True):
        ours, theirs = want_part.double(), got_part.double()
        share = (theirs - ours).abs_().div_(ours.abs().mul_(tolerance.rtol).add_(tolerance.atol))
        share.nan_to_num_(nan=math.inf, posinf=math.inf)
        share.masked_fill_((theirs == ours) | (theirs.isnan() & ours.isnan()), 0)
        misses += int((share > 1).sum())
        worst = max(worst, float(share.max()))
    return Comparison(misses, worst)


class Examiner:
    def __init__(self, problem: Problem, device: Device) -> None:
        self.problem = problem
        self.device = device
        self.worst_error: float | None = None
        self._caveats: dict[str, str] = {}
        self._applies_board_rule = device.is_gpu or not problem.board_rule_needs_gpu
        if not self._applies_board_rule:
            self.note("cpu", "Judged against float64 alone: the board's own rule needs a GPU.")

    @property
    def caveats(self) -> tuple[str, ...]:
        return tuple(self._caveats.values())

    def note(self, kind: str, caveat: str) -> None:
        """Keep the first caveat of each kind."""
        self._caveats.setdefault(kind, caveat)

    def fresh_inputs(self, case: Case) -> Data:
        """No seed is used twice, or leaves this process."""
        random = torch.Generator(self.device.torch).manual_seed(secrets.randbits(63))
        return self.problem.generate(case, random)

    def mark(self, case: Case, data: Data, output: torch.Tensor) -> None:
        """Raise `Stop` if `output` fails both checks. It must be the judge's own copy."""
        strict = compare(output, *self.problem.exact(data))
        board = strict
        if self._applies_board_rule:
            board = compare(output, self.problem.reference(data), self.problem.tolerance(case))
        if math.isfinite(strict.worst):
            self.worst_error = max(self.worst_error or 0, strict.worst)

        among = f"of {output.numel():,} elements in case ({describe_case(case)})"
        if board.misses and strict.misses:
            raise Stop(Result.WRONG, f"{strict.misses:,} {among} were wrong")
        if board.misses:
            self.note(
                "board",
                f"It fails the board's rule at {board.misses:,} {among}, "
                "but is within our float64 bound.",
            )
        if strict.misses:
            self.note(
                "strict",
                f"It passes the board's rule, but {strict.misses:,} {among} are outside "
                f"our float64 bound, by up to {strict.worst:.3g} times.",
            )
