"""Check answers to a `GradedProblem`: by its corpus's rule, against float64, and as a whole.

docs/grading.md has the reasoning.
"""

import math
import statistics
from dataclasses import replace

import torch

from mirror.kernels.contestant.arena import tensors_in
from mirror.kernels.judge.distances import distance, rounding_bound
from mirror.kernels.judge.doubts import rule_out_drift, rule_out_noise, rule_out_ties
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.graded import GradedProblem, Undecidable, unsteady
from mirror.kernels.judge.stop import Stop
from mirror.kernels.judge.whole_numbers import WholeNumbers
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.problems.comparison import EXACTLY, compare
from mirror.kernels.problems.problem import Data
from mirror.kernels.problems.rule import Rule
from mirror.kernels.runner.devices import Device
from mirror.output.text import count
from mirror.values.runs import Marks, Result

# An answer is another one altogether if it is off by this share of the right one's size, and by
# many times what rounding does to that.
_FAR, _TIMES_ROUNDING = 0.2, 20
# Below float32's precision at 1, an honest approximation of a function may give anything.
_LEAST_SIZE = 1e-7
# A loose rule lets a solution compute in 16 bits, so rounding is then as coarse as theirs.
_ROUNDING_OF_RTOL, _COARSEST_ROUNDING = 0.1, 1e-3
_OTHER_SIZES, _MANY_TIMES = 3, 10
_NO_FLOAT64 = "its reference cannot run in float64 throughout, or gives another answer there"


class GradedExaminer(Examiner):
    problem: GradedProblem

    def __init__(self, problem: GradedProblem, device: Device) -> None:
        super().__init__(problem, device)
        #: Unset where float64 copies of the tensors would not fit in memory.
        self.uses_float64 = True
        self._whole_numbers = WholeNumbers(problem)

    def start_again(self, marks: Marks) -> None:
        self.marks, self._strictly_checked = marks, []
        self._right_calls.clear()

    def call_again(self, rule: Rule, data: Data, answer: Data) -> None:
        """Raises if the reference differs from itself."""
        again = self.problem.reference(data)
        if complaint := self.problem.complaint(rule, again, answer):
            raise unsteady(f"on a second call {complaint}")
        rule_out_drift(self.problem, data, answer, again, uses_float64=self.uses_float64)

    def _check(self, case: Case, data: Data, output: Data) -> None:
        problem, where = self.problem, f"in case ({describe_case(case)})"
        answer = problem.reference(data)
        rule = problem.rule(case, data)
        complaint = problem.complaint(rule, output, answer)
        passes = complaint is None and self.marks.board_rule is not False
        self.marks = replace(self.marks, board_rule=passes)

        misses = None
        if complaint or case not in self._strictly_checked:
            self._strictly_checked += [] if case in self._strictly_checked else [case]
            misses = self._misses_of_float64(rule, data, output, answer)
            if misses is None and not complaint:
                self._note_excused_misses(rule, output, answer, where)
        if complaint and (misses != 0 or problem.rule_is_final):
            rule_out_noise(problem, rule, data, output, answer)
            rule_out_ties(problem, rule, data, output, answer)
            raise self._refusal(f"{complaint} {where}", case, data, output, answer)
        if misses != 0 and (how := self._how_far_off(case, data, output, answer)):
            rule_out_ties(problem, Rule(_FAR, 0), data, output, answer)
            self.marks = replace(self.marks, strict=False)
            reason = f"{how} {where}, though {problem.rule_name} lets that pass"
            raise self._refusal(reason, case, data, output, answer, relative=True)
        if misses != 0:
            self._check_integers(rule, case, data, output, answer)
        if complaint:
            self.note(
                "board",
                f"It is within our float64 bound, but fails {problem.rule_name}: "
                f"{complaint} {where}.",
            )
        elif misses:
            self.note(
                "strict",
                f"It passes {problem.rule_name}, but is further from the float64 answer than "
                f"rounding explains, at {count(misses, 'element')} {where}.",
            )

    def _note_excused_misses(self, rule: Rule, output: Data, answer: Data, where: str) -> None:
        """Where a rule lets a share of the elements miss, and float64 cannot show them."""
        if rule.matched < 1 and (
            complaint := self.problem.complaint(replace(rule, matched=1), output, answer)
        ):
            self.marks = replace(self.marks, strict=False)
            name = self.problem.rule_name
            self.note("strict", f"It passes {name}, which lets a few miss: {complaint} {where}.")

    def _check_integers(
        self, rule: Rule, case: Case, data: Data, output: Data, answer: Data
    ) -> None:
        place = self._whole_numbers.first_wrong(
            rule, data, output, answer, lambda: self._in_float64(data, answer)
        )
        if place is None:
            return
        got, want = tensors_in(output)[place], tensors_in(answer)[place]
        self.marks = replace(self.marks, strict=False)
        reason = (
            f"{compare(got, want, EXACTLY).misses:,} of {want.numel():,} integers were wrong in "
            f"case ({describe_case(case)}), though {self.problem.rule_name} lets that pass"
        )
        raise self._wrong(reason, case, data, got, (want, EXACTLY))

    def _how_far_off(self, case: Case, data: Data, output: Data, answer: Data) -> str | None:
        """A clause, if a tensor of `output` is finite and plainly not the answer."""
        problem = self.problem
        rule = problem.rule(case, data)
        nudge = min(_ROUNDING_OF_RTOL * rule.rtol, _COARSEST_ROUNDING)
        pairs = zip(tensors_in(output), tensors_in(answer), strict=True)
        for place, (got, want) in enumerate(pairs):
            error, size = distance(got, want)
            if size < _LEAST_SIZE or not _FAR * size < error < math.inf:
                continue
            others = problem.answer_when_nudged(data, answer, nudge), self._in_float64(data, answer)
            rounding = max(distance(one[place], want).error for one in others if one)
            if min(error, size) <= _TIMES_ROUNDING * rounding:
                self.call_again(rule, data, answer)  # Noise must not pass for rounding.
            elif error > _FAR * self._usual_size(case, place):
                share = error / size
                by = f"{share:.0%} of" if share < _MANY_TIMES else f"{share:.3g} times"
                return f"its output was off by {by} the answer's size"
        return None

    def _usual_size(self, case: Case, place: int) -> float:
        """An answer of few values can be near zero by chance, and any error is then most of it."""
        sizes = []
        for _ in range(_OTHER_SIZES):
            others = tensors_in(self.problem.reference(self.fresh_inputs(case)))
            sizes += [distance(other, other).size for other in others[place : place + 1]]
        return statistics.median(sizes or [0])

    def _in_float64(self, data: Data, answer: Data) -> list[torch.Tensor] | None:
        return self.problem.answer_in_float64(data, answer) if self.uses_float64 else None

    def _misses_of_float64(self, rule: Rule, data: Data, output: Data, answer: Data) -> int | None:
        exact = self._in_float64(data, answer) or []
        bounds = [
            rounding_bound(usual, wide, rule)
            for usual, wide in zip(tensors_in(answer), exact, strict=False)
        ]
        if None in bounds and self.problem.complaint(rule, output, answer):
            # A solution may be nearer to the truth than a reference that has lost its digits.
            pairs = zip(exact, tensors_in(answer), strict=True)
            truth = [wide.to(usual.dtype) for wide, usual in pairs]
            if not self.problem.complaint(rule, output, truth):
                return 0
        if not bounds or None in bounds:
            why = _NO_FLOAT64 if self.uses_float64 else "it is too large"
            self.note("no-float64", f"The problem was not checked in float64, since {why}.")
            return None
        parts = zip(tensors_in(output), exact, filter(None, bounds), strict=True)
        return sum(self._compare_strictly(*part).misses for part in parts)

    def _refusal(
        self,
        reason: str,
        case: Case,
        data: Data,
        output: Data,
        answer: Data,
        *,
        relative: bool = False,
    ) -> Stop:
        """With the first wrong element. `relative` leaves out the rule's absolute tolerance."""
        rule = self.problem.rule(case, data)
        rule = Rule(_FAR, 0) if relative else replace(rule, same_dtype=False)
        for got, want in zip(tensors_in(output), tensors_in(answer), strict=True):
            if rule.complaint(got, want):
                if got.element_size() == 1 and got.is_floating_point():
                    got, want = got.float(), want.float()
                return self._wrong(reason, case, data, got, (want, rule.tolerance(want)))
        return Stop(Result.WRONG, reason)


class HeldOutExaminer(GradedExaminer):
    """Inputs that the corpus never uses. Only another answer altogether is wrong there."""

    #: How the last answer fell short, if that was no more than a loss of range or precision.
    shortfall: str | None = None
    #: Whether an answer failed the rule, whatever may excuse that.
    has_differed = False

    def _check(self, case: Case, data: Data, output: Data) -> None:
        problem, where = self.problem, f"in case ({describe_case(case)})"
        answer = problem.reference(data)
        if any(tensor.isnan().any() for tensor in tensors_in(answer)):
            raise Undecidable("the reference gives NaN for such inputs")
        rule = replace(problem.rule(case, data), same_dtype=False)
        if not (complaint := problem.complaint(rule, output, answer)):
            return
        self.has_differed = True
        rule_out_ties(problem, rule, data, output, answer)
        if how := self._how_far_off(case, data, output, answer):
            rule_out_noise(problem, rule, data, output, answer)
            reason = f"it does not compute what the reference does: {how} {where}"
            raise self._refusal(reason, case, data, output, answer)
        if self._misses_of_float64(rule, data, output, answer) != 0:
            # An ill-conditioned reference fails its own rule after the least change to its inputs.
            if problem.complaint(rule, problem.answer_when_nudged(data, answer), answer):
                raise Undecidable("rounding decides the answer for such inputs")
            self.shortfall = f"{complaint} {where}"


class Unexamined(Examiner):
    """For a baseline, which is the reference itself, and in TF32 need not pass its rule."""

    def check(self, case: Case, data: Data, output: Data) -> None:
        pass
