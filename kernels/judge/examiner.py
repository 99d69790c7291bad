"""Make fresh inputs, and check the answers by the board's rule and by our stricter check."""

import math
import secrets
from collections import Counter
from dataclasses import replace

import torch

from mirror.kernels.judge.mismatch import first_mismatch, head, likely_cause
from mirror.kernels.judge.stop import Stop
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.problems.comparison import Differences, Tolerance, compare, wrong_elements
from mirror.kernels.problems.problem import Data, Problem
from mirror.kernels.runner.devices import Device
from mirror.values.runs import Marks, Result

# Float64 costs more than all the rest of a sample. Once a case has had it, an answer that passes
# the board's rule gets it one time in so many, and the kernel cannot know which.
_STRICT_ONE_IN = 8


class Examiner:
    def __init__(self, problem: Problem, device: Device) -> None:
        self.problem = problem
        self.device = device
        self.marks = Marks()
        self._caveats: dict[str, str] = {}
        self._strictly_checked: list[Case] = []
        self._right_calls: Counter[str] = Counter()
        self._has_cast = False
        self._right_heads: list[torch.Tensor] = []
        self._applies_board_rule = device.is_gpu or not problem.board_rule_needs_gpu
        if not self._applies_board_rule:
            self.note("cpu", "Judged against float64 alone: the board's own rule needs a GPU.")

    @property
    def caveats(self) -> tuple[str, ...]:
        return tuple(self._caveats.values())

    def note(self, kind: str, caveat: str) -> None:
        """Keep the first caveat of each kind."""
        self._caveats.setdefault(kind, caveat)

    def note_cast(self) -> None:
        """A result was converted before its check, so passing did not show that it was right."""
        self._has_cast = True
        self.note("dtype", "Its result has another dtype than the reference's.")

    def fresh_inputs(self, case: Case) -> Data:
        """No seed is used twice, or leaves this process."""
        random = torch.Generator(self.device.torch).manual_seed(secrets.randbits(63))
        return self.problem.generate(case, random)

    def check(self, case: Case, data: Data, output: Data) -> None:
        """Raise `Stop` if `output` passes neither check. It must be the judge's own copy."""
        self._check(case, data, output)
        self._right_calls[describe_case(case)] += 1
        if isinstance(output, torch.Tensor):
            self._right_heads.append(head(output))

    def _check(self, case: Case, data: Data, output: Data) -> None:
        where = f"in case ({describe_case(case)})"
        complaint, passes_board = None, False
        if self._applies_board_rule:
            complaint = self.problem.board_complaint(case, data, output)
            passes_board = complaint is None
            board_rule = passes_board and self.marks.board_rule is not False
            self.marks = replace(self.marks, board_rule=board_rule)
        if passes_board and case in self._strictly_checked and secrets.randbelow(_STRICT_ONE_IN):
            return

        if case not in self._strictly_checked:
            self._strictly_checked.append(case)
        exact = self.problem.exact(data)
        strict = None if exact is None else self._compare_strictly(output, *exact)
        if strict is None:
            self.note("strict", "Judged by the board's own rule alone: we have no stricter check.")
            if complaint:
                answer = self.problem.board_answer(case, data)
                raise self._wrong(f"{complaint} {where}", case, data, output, answer)
        elif strict.misses:
            misses = f"{strict.misses:,} of {output.numel():,} elements"
            if not passes_board:
                raise self._wrong(f"{misses} were wrong {where}", case, data, output, exact)
            self.note(
                "strict",
                f"It passes the board's rule, but not our stricter check: {misses} are off "
                f"by up to {strict.largest_error:.3g} {where}.",
            )
        elif complaint:
            self.note(
                "board",
                f"It is within our float64 bound, but fails the board's rule, by which "
                f"{complaint} {where}.",
            )

    def _wrong(
        self,
        reason: str,
        case: Case,
        data: Data,
        output: Data,
        answer: tuple[torch.Tensor, Tolerance] | None,
    ) -> Stop:
        if change := self.problem.change_to_inputs:
            reason = f"{reason}. {change}"
        if answer is None or not (wrong := wrong_elements(output, *answer)).any():
            return Stop(Result.WRONG, reason)
        want, tolerance = answer
        if cause := likely_cause(data, output, want, tolerance, wrong, self._right_heads):
            reason = f"{reason}. {cause}"
        if not self._has_cast and (earlier := self._right_calls[describe_case(case)]):
            reason = f"{reason}. It was right in this case until call {earlier + 1}"
        return Stop(Result.WRONG, reason, first_mismatch(case, output, want, wrong))

    def _compare_strictly(
        self, output: Data, want: torch.Tensor, tolerance: Tolerance
    ) -> Differences:
        strict, before = compare(output, want, tolerance), self.marks
        self.marks = replace(
            before,
            strict=not strict.misses and before.strict is not False,
            largest_error=_larger(before.largest_error, strict.largest_error),
            share_of_bound=_larger(before.share_of_bound, strict.worst),
        )
        return strict


def _larger(known: float | None, new: float) -> float | None:
    """JSON has no infinity, so a NaN in an answer leaves the figure as it was."""
    return max(known or 0, new) if math.isfinite(new) else known
