"""Boards defined by the user's own checkout of gpu-mode/reference-kernels.

The judge imports the checkout's `reference.py`, so the user must trust it as they trust mirror.
"""

import hashlib
import importlib
import json
import math
import secrets
import statistics
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from mirror.kernels.contestant.arena import map_tensors
from mirror.kernels.contestant.pretend_gpu import cuda_means_cpu
from mirror.kernels.judge.stop import Stop
from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.problem import Data, Problem
from mirror.kernels.problems.tasks import Task
from mirror.values.runs import Result

# Some boards add the seed to their data, and a large one would swamp it.
_SEEDS = 1 << 20
_CPU_TESTS = 2


class CheckoutProblem(Problem):
    def __init__(self, task: Task, device: torch.device) -> None:
        files = {name: hashlib.sha256(data).hexdigest() for name, data in task.files.items()}
        facts = json.dumps([files, task.tests, task.benchmarks, task.ranking], default=str)
        super().__init__(task.board, f"checkout-{hashlib.sha256(facts.encode()).hexdigest()[:12]}")
        self._task, self._device = task, device
        self.tests = task.tests
        self.ranked = task.benchmarks[-1:] if task.ranking == "last" else task.benchmarks
        self.test_timeout, self.ranked_timeout = task.test_timeout, task.ranked_timeout

    @property
    def cpu_tests(self) -> tuple[Case, ...]:
        return tuple(sorted(self.tests, key=_rough_size)[:_CPU_TESTS])

    def generate(self, case: Case, random: torch.Generator) -> Data:
        seed = {"seed": secrets.randbelow(_SEEDS)} if self._task.is_seeded else {}
        # Some boards also draw from the global generators.
        with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
            torch.manual_seed(random.initial_seed())
            return self._call("generate_input", **case, **seed)

    def reference(self, data: Data) -> Data:
        return self._call("ref_kernel", map_tensors(torch.clone, data))

    def board_complaint(self, case: Case, data: Data, output: Data) -> str | None:
        answer = self._call("check_implementation", data, output)
        # Older boards give only the complaint, which is empty for a pass.
        passed, complaint = answer if isinstance(answer, tuple) else (not answer, answer)
        return None if passed else f"the board's check said {str(complaint)[:200]!r}"

    def board_answer(self, case: Case, data: Data) -> None:
        """Its tolerance is hidden in `check_implementation`."""

    def score(self, means: Sequence[float]) -> float:
        return statistics.fmean(means) if self._task.ranking == "mean" else super().score(means)

    def stubs(self) -> Mapping[str, bytes]:
        return self._task.files

    def _call(self, function: str, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            with ExitStack() as stack:
                stack.enter_context(redirect_stdout(sys.stderr))
                stack.enter_context(torch.no_grad())
                if self._device.type == "cpu":
                    stack.enter_context(cuda_means_cpu())
                return getattr(self._reference, function)(*arguments, **keywords)
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
            reason = f"the board's own {function} fails here ({cause})"
            raise Stop(Result.NOT_RUN, reason) from error

    @cached_property
    def _reference(self) -> ModuleType:
        with _importable(self._task.files):
            return importlib.import_module("reference")


def _rough_size(case: Case) -> float:
    return math.prod(abs(value) or 1 for value in case.values() if isinstance(value, int))


@contextmanager
def _importable(files: Mapping[str, bytes]) -> Iterator[None]:
    """Every board has its own `utils` and `task`, and so may the program that hosts the judge."""
    names = [name.removesuffix(".py") for name in files]
    displaced = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        sys.path.insert(0, folder)
        try:
            yield
        finally:
            sys.path.remove(folder)
            for name in names:
                sys.modules.pop(name, None)
            sys.modules.update(displaced)
