"""What a board's definition consists of."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

#: One set of parameters, such as `{"size": 1024}`. Seeds are the judge's, and no part of it.
Case = Mapping[str, Any]
#: What `custom_kernel` takes: tensors and scalars, nested in tuples, lists and dicts.
Data = Any


@dataclass(frozen=True)
class Tolerance:
    """An element passes when |got - want| <= atol + rtol * |want|."""

    rtol: float = 1e-5
    atol: float = 1e-8


class Problem(ABC):
    #: Checked once each, untimed.
    tests: tuple[Case, ...]
    #: Timed. The score is the geometric mean of their mean times.
    ranked: tuple[Case, ...]
    #: Seconds for all the tests, and for all the ranked cases, compiling included.
    test_timeout: float = 180
    ranked_timeout: float = 420
    #: Set where the board's rule means "the same bits as a GPU library", which no CPU can apply.
    board_rule_needs_gpu = False

    @property
    def cpu_tests(self) -> tuple[Case, ...]:
        """The tests that are small enough for Triton's interpreter."""
        return self.tests

    @abstractmethod
    def generate(self, case: Case, random: torch.Generator) -> Data:
        """Fresh inputs on the generator's device."""

    @abstractmethod
    def reference(self, data: Data) -> torch.Tensor:
        """The answer as the board computes it. It leaves `data` as it was."""

    def tolerance(self, case: Case) -> Tolerance:
        """The board's rule, applied against `reference`."""
        return Tolerance()

    @abstractmethod
    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance]:
        """Our stricter check: the answer in float64, and the error that the dtypes excuse."""


def unwritten(*shape: int, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """An output buffer that is wrong in every element until a kernel writes it."""
    junk = float("nan") if dtype.is_floating_point else -1
    return torch.full(shape, junk, dtype=dtype, device=device)


def describe_case(case: Case) -> str:
    """The case as KernelBot spells it."""
    return "; ".join(f"{name}: {value}" for name, value in sorted(case.items()))
