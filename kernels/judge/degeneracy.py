"""Try a problem itself, before any solution: can its inputs and its rule tell right from wrong?"""

import threading
from collections.abc import Callable

import torch
from cachetools import LRUCache, cached

from mirror.kernels.contestant.arena import map_tensors, tensors_in
from mirror.kernels.judge.graded_examiner import GradedExaminer
from mirror.kernels.judge.stop import Unsupported
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.problems.problem import Data

_MOST_PROBLEMS = 4096
# A small answer of few values, such as one index, can match another by chance.
_OTHER_DRAWS = 3


def _key(examiner: GradedExaminer, case: Case) -> tuple[str, str, str]:
    return examiner.problem.version, examiner.device.name, describe_case(case)


@cached(LRUCache(_MOST_PROBLEMS), key=_key, lock=threading.Lock())
def why_degenerate(examiner: GradedExaminer, case: Case) -> str | None:
    """A clause that names what would pass. It raises if the problem can judge nothing."""
    problem = examiner.problem
    data = examiner.fresh_inputs(case)
    answer = problem.reference(data)
    rule = problem.rule(case, data)
    if not any(tensor.numel() for tensor in tensors_in(answer)):
        raise Unsupported("the problem's reference gives no tensor with any element")
    if any(tensor.isnan().any() for tensor in tensors_in(answer)):
        raise Unsupported(
            "the problem's reference gives NaN for its own inputs, or uses a weight it never set"
        )
    examiner.call_again(rule, data, answer)

    def passes(make: Callable[[], Data]) -> bool:
        return problem.complaint(rule, make(), answer) is None

    def is_an_input(want: torch.Tensor) -> bool:
        alike = (one for one in tensors_in(data) if one.shape == want.shape)
        return any(rule.complaint(one, want) is None for one in alike)

    def other_answer() -> Data:
        return problem.reference(examiner.fresh_inputs(case))

    found = []
    if passes(lambda: map_tensors(torch.zeros_like, answer)):
        found.append("zeros")
    if all(map(is_an_input, tensors_in(answer))):
        found.append("the input as it is")
    if all(passes(other_answer) for _ in range(_OTHER_DRAWS)):
        found.append("the answer to other inputs")
    return f"{', or '.join(found)} would pass {problem.rule_name}" if found else None
