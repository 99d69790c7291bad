"""Problems that come as a `Reference`. Their sandbox gives answers, and the judge compares."""

import threading
from abc import abstractmethod

import torch
from cachetools import LRUCache, cached

from mirror.kernels.contestant.arena import tensors_in
from mirror.kernels.contestant.start import DYNAMO
from mirror.kernels.judge.foreign import ForeignProblem
from mirror.kernels.judge.stop import Stop, Unsupported
from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.problem import Data
from mirror.kernels.problems.rule import Rule
from mirror.kernels.problems.variations import VARIATIONS
from mirror.values.references import Baseline, Reference

_PARTS = {
    "process": "the problem's process",
    "generate_input": "the problem's code for its inputs",
    **dict.fromkeys(
        ("ref_kernel", "afresh", "nudged", "exact", "shuffled", "last_keys"),
        "the problem's reference",
    ),
}
_MOST_FACTS = 4096


class Undecidable(Unsupported):
    """The problem cannot tell right from wrong, at least for these inputs."""

    blames_problem = True


def _fact_key(problem: "GradedProblem", *request: Data) -> tuple[str, str]:
    return problem.version, repr(request)


class GradedProblem(ForeignProblem):
    """Its module in `problems.foreign` opens a subclass of `foreign.graded.Graded`."""

    #: Whose rule `rule` is, for people.
    rule_name = "the corpus's rule"
    #: Whether the problem's author chose the tolerance, so that float64 cannot overrule it.
    rule_is_final = False
    #: Whether the corpus itself gives every solution the reference's weights.
    rule_shares_weights = False
    #: What a speed-up is over, unless the order says.
    default_baseline = Baseline.EAGER
    reference_sees_no_output = True
    reference_imports = (DYNAMO,)

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference.board, reference.version)

    @abstractmethod
    def rule(self, case: Case, data: Data) -> Rule:
        """The corpus's own, for each tensor of the answer to these inputs."""

    @abstractmethod
    def baseline_module(self, baseline: Baseline) -> bytes:
        """The problem's own code as a solution's module, compiled if the baseline says so."""

    def variations(self, case: Case) -> tuple[str, ...]:
        """The held-out draws of this case."""
        return VARIATIONS

    def name_of(self, part: str) -> str:
        return _PARTS.get(part, "the problem's code")

    def measure(self, case: Case) -> tuple[int, int]:
        """The bytes of a call's tensors, and of the weights. 0 where that cannot be told."""
        match self._fact("measure", dict(case)):
            case (int(tensors), int(weights)) if 0 <= min(tensors, weights) <= 1 << 80:
                return min(tensors, 1 << 80), min(weights, 1 << 80)
        raise Unsupported("the problem's code gave a malformed reply")

    @cached(LRUCache(_MOST_FACTS), key=_fact_key, lock=threading.Lock())
    def _fact(self, method: str, *arguments: Data) -> Data:
        """Plain values that follow from the problem alone, and so are asked for once."""
        if tensors_in(value := self._call(method, *arguments)):
            raise Unsupported("the problem's code gave a tensor where a plain value belongs")
        return value

    def answer_in_float64(self, data: Data, usual: Data) -> list[torch.Tensor] | None:
        """None unless it has the shapes of the `usual` answer, and is wider."""
        try:
            exact = tensors_in(self._call("exact", data))
        except Unsupported:
            return None
        if [one.shape for one in exact] != [one.shape for one in tensors_in(usual)]:
            return None
        floats = (one for one in exact if one.is_floating_point())
        return exact if all(one.dtype == torch.double for one in floats) else None

    def answer_when_nudged(self, data: Data, usual: Data, by: float = 0) -> list[torch.Tensor]:
        """For inputs that differ from `data` by rounding alone, or `by` this share if more."""
        nudged = tensors_in(self._call("nudged", data, by))
        _check_shapes(nudged, tensors_in(usual))
        return nudged

    def answer_when_shuffled(self, data: Data, usual: Data, by: float) -> list[torch.Tensor]:
        """With ties broken at random, to within `by`. Empty if it never sorts or picks an index."""
        try:
            shuffled = tensors_in(self._call("shuffled", data, by))
        except Unsupported:  # Some operations, such as `torch.cond`, cannot be watched.
            return []
        if shuffled:
            _check_shapes(shuffled, tensors_in(usual))
        return shuffled

    def last_keys(self, data: Data, by: float) -> tuple[torch.Tensor, int, float]:
        """What it last sorts or picks by, on which axis, and the share that a shuffle moves it."""
        match self._call("last_keys", data, by):
            case (torch.Tensor() as keys, int(axis), float(share)) if 0 <= axis < keys.ndim:
                return keys, axis, share
        raise Undecidable("the problem's code gave a malformed reply")

    def answer_afresh(self, data: Data) -> Data:
        """From a reference that remembers no earlier call."""
        return self._call("afresh", data)

    def board_complaint(self, case: Case, data: Data, output: Data) -> str | None:
        return self.complaint(self.rule(case, data), output, self.reference(data))

    def complaint(self, rule: Rule, output: Data, answer: Data) -> str | None:
        got, want = tensors_in(output), tensors_in(answer)
        _check_shapes(got, want)
        for place, pair in enumerate(zip(got, want, strict=True), start=1):
            if complaint := rule.complaint(*pair):
                return complaint if len(got) == 1 else f"in output {place}, {complaint}"
        return None

    def _call(self, method: str, *arguments: Data) -> Data:
        try:
            return super()._call(method, *arguments)
        except Stop as stop:
            stop.blames_problem = True
            raise


def _check_shapes(got: list[torch.Tensor], want: list[torch.Tensor]) -> None:
    if [one.shape for one in got] != [one.shape for one in want]:
        raise Undecidable("the shape of the problem's answer depends on its inputs' values")


def unsteady(how: str) -> Stop:
    return Undecidable(
        f"the problem's reference differs from itself, so it can judge nothing: {how}"
    )
