"""What a board's definition consists of."""

import statistics
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any

import torch

from mirror.kernels.problems.boards import RANKED
from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.comparison import Tolerance, compare
from mirror.values.conventions import KERNELBOT
from mirror.values.timing import TimingProfile

#: What a kernel takes or gives: tensors and scalars, nested in tuples, lists and dicts.
Data = Any

_STUBS = Path(__file__).with_name("stubs")


class Problem(ABC):
    #: Checked once each, untimed.
    tests: tuple[Case, ...]
    #: Seconds for all the tests, and for all the ranked cases.
    test_timeout: float = 180
    ranked_timeout: float = 420
    #: Set where the board's rule means "the same bits as a GPU library", which no CPU can apply.
    board_rule_needs_gpu = False
    #: Whether the board's own `ref_kernel` leaves its answer in the last of its inputs.
    reference_fills_buffer = False
    #: The library call that is timed beside each kernel, where the problem has one.
    baseline_name: str | None = None
    #: The arguments of the board's own `generate_input`, in order. Some submissions call it.
    generator_arguments = "size seed"
    convention = KERNELBOT
    #: For the kernel's process: `environment`, `no_grad`, and whether an input `has_objects`.
    kernel_settings: Mapping[str, Any] = {}
    #: Whether `cpu_tests` are smaller than any of the board's, so that a kernel may refuse them.
    cpu_tests_are_ours = False
    #: Whether a stranger's reference is given nothing of a kernel's, so that it can serve the next.
    reference_sees_no_output = False
    #: Libraries that a stranger's reference would otherwise import while it holds the GPU.
    reference_imports: tuple[str, ...] = ()
    #: Sentences for a right verdict on it.
    caveats: tuple[str, ...] = ()
    #: How a kernel's inputs differ from those that the problem draws, for a wrong verdict.
    change_to_inputs = ""
    #: The way of timing that it asks for itself, which overrides a claim's.
    profile: TimingProfile | None = None
    #: Whether a solution's model gets the reference's `weights` as soon as it is built.
    shares_weights = False
    #: Whether it is against the rules for every call to leave a thread running.
    forbids_threads = False

    def __init__(self, board: str, version: str) -> None:
        self.board, self.version = board, version
        self.ranked = RANKED.get(board, ())

    @property
    def cpu_tests(self) -> tuple[Case, ...]:
        """The tests that are small enough for Triton's interpreter."""
        return self.tests

    def held_out(self, choose: Random) -> tuple[Case, ...]:
        """Small cases that the board describes but never runs. Failing one is only a caveat."""
        return ()

    @abstractmethod
    def generate(self, case: Case, random: torch.Generator) -> Data:
        """Fresh inputs on the generator's device."""

    @abstractmethod
    def reference(self, data: Data) -> Data:
        """The answer as the board computes it. It leaves `data` as it was."""

    def baseline_inputs(self, data: Data) -> Data:
        """What `baseline` takes. Making it is not timed."""
        return data

    def baseline(self, data: Data) -> Data:
        return self.reference(data)

    def tolerance(self, case: Case) -> Tolerance:
        return Tolerance()

    def board_complaint(self, case: Case, data: Data, output: Data) -> str | None:
        """How `output` breaks the board's own rule, if it does."""
        misses = compare(output, self.reference(data), self.tolerance(case)).misses
        return f"{misses:,} of {output.numel():,} elements were wrong" if misses else None

    def board_answer(self, case: Case, data: Data) -> tuple[torch.Tensor, Tolerance] | None:
        """What the board's rule compares an output with, if it compares element by element."""
        return self.reference(data), self.tolerance(case)

    def exact(self, data: Data) -> tuple[torch.Tensor, Tolerance] | None:
        """Our stricter check: the answer in float64, and the error that the dtypes excuse."""
        return None

    def score(self, means: Sequence[float]) -> float:
        """The board's ranking rule, given each ranked case's mean time."""
        return statistics.geometric_mean(means)

    def setup(self) -> bytes | None:
        """What a solution that is a class is built from, as `contestant.models` packs it."""
        return None

    def weights(self) -> bytes | None:
        """The reference's, likewise."""
        return None

    def name_of(self, part: str) -> str:
        """How a message names a part of the problem's code."""
        return f"the board's own {part}"

    def as_module(self, source: bytes) -> bytes:
        """The Python module that loads a solution, which may be in another language or form."""
        return source

    def stubs(self) -> Mapping[str, bytes]:
        """The board's modules that a submission may import, by file name."""
        names = ("task.py", "utils.py", "reference.py")
        return {name: (_STUBS / name).read_bytes() for name in names}


def unwritten(*shape: int, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """An output buffer that is wrong in every element until a kernel writes it."""
    junk = float("nan") if dtype.is_floating_point else -1
    return torch.full(shape, junk, dtype=dtype, device=device)


def is_unwritten(tensor: torch.Tensor) -> bool:
    """Whether it holds nothing but what `unwritten` puts there."""
    return bool((tensor.isnan() if tensor.is_floating_point() else tensor == -1).all())


def normal(random: torch.Generator, *shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=random, device=random.device)


def uniform(random: torch.Generator, *shape: int) -> torch.Tensor:
    return torch.rand(shape, generator=random, device=random.device)


@contextmanager
def full_float32() -> Iterator[None]:
    """No TF32, whatever the program that hosts the judge has chosen."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            yield
    finally:
        torch.set_float32_matmul_precision(before)
