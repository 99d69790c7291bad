"""A board as a checkout of gpu-mode/reference-kernels defines it."""

import hashlib
import json
import math
import statistics
from collections.abc import Mapping, Sequence

from mirror.kernels.judge.foreign import ForeignProblem
from mirror.kernels.judge.stop import Unsupported
from mirror.kernels.problems.boards import BOARDS, SCORE_DIGESTS, BoardSpec
from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.problem import Data
from mirror.kernels.problems.tasks import Task
from mirror.values.runs import CHECKOUT

_CPU_TESTS = 2


class CheckoutProblem(ForeignProblem):
    format_name = "kernelbot"

    def __init__(self, task: Task, *, on_gpu: bool) -> None:
        files = {name: hashlib.sha256(data).hexdigest() for name, data in task.files.items()}
        facts = json.dumps([files, task.tests, task.benchmarks, task.ranking], default=str)
        super().__init__(task.board, f"checkout-{hashlib.sha256(facts.encode()).hexdigest()[:12]}")
        # Of a board that is newer than our records, assume what is safe for any.
        spec = BOARDS.get(task.board) or BoardSpec(task.board, "", None, seed_is_data=True)
        self._task, self._spec, self._on_gpu = task, spec, on_gpu
        self.origin = {CHECKOUT: task.commit} if task.commit else {}
        self.tests, self.convention = task.tests, spec.convention
        self.cpu_tests_are_ours = bool(spec.small_cases)
        ranks_last = task.ranking == "last" or spec.ranks_last
        self.ranked = task.benchmarks[-1:] if ranks_last else task.benchmarks
        self.test_timeout, self.ranked_timeout = task.test_timeout, task.ranked_timeout
        self.kernel_settings = {
            "environment": spec.environment,
            "no_grad": spec.no_grad,
            "has_objects": True,
        }
        self.settings = {
            "modules": [name.removesuffix(".py") for name in task.files],
            "entry_point": spec.convention.entry_point,
            "is_seeded": task.is_seeded,
            "small_seeds": spec.seed_is_data,
        }

    @property
    def score_digest(self) -> str:
        """Of the ranked cases, and the rule that makes a score of them."""
        cases = sorted(json.dumps(case, sort_keys=True, default=str) for case in self.ranked)
        return hashlib.sha256(json.dumps([self._task.ranking, cases]).encode()).hexdigest()[:12]

    @property
    def scores_as_board(self) -> bool:
        """A checkout that is edited, or of another date, may rank other cases than claims had."""
        return SCORE_DIGESTS.get(self.board) in (None, self.score_digest)

    @property
    def cpu_tests(self) -> tuple[Case, ...]:
        return self._spec.small_cases or tuple(sorted(self.tests, key=_rough_size)[:_CPU_TESTS])

    def board_complaint(self, case: Case, data: Data, output: Data) -> str | None:
        complaint = super().board_complaint(case, data, output)
        if complaint and self._spec.rule_needs_gpu and not self._on_gpu:
            raise Unsupported(
                f"{complaint}, but it demands the very bits that a GPU's library gives"
            )
        return complaint

    def score(self, means: Sequence[float]) -> float:
        return statistics.fmean(means) if self._task.ranking == "mean" else super().score(means)

    def stubs(self) -> Mapping[str, bytes]:
        return self._task.files


def _rough_size(case: Case) -> tuple[int, int]:
    """The longest side first, since work grows with its square or cube."""
    parts = (value if isinstance(value, list) else [value] for value in case.values())
    sides = [abs(side) or 1 for part in parts for side in part if isinstance(side, int)]
    return max(sides, default=1), math.prod(sides)
