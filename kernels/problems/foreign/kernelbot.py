"""A board of gpu-mode/reference-kernels, by way of its `reference.py`."""

import importlib
import random
from typing import Any

import torch

from mirror.values.conventions import CROSS_ENTROPY

# Its evaluator fixes this, and its cases give only the vocabulary.
_CROSS_ENTROPY_ROWS = 4096
# Too many to search: a kernel that found the seed of a matrix could know its factors.
_LARGE_SEEDS, _SMALL_SEEDS = 1 << 62, 1 << 13


class Board:
    def __init__(self, modules: list[str], seeds: int | None) -> None:
        #: Where the classes of its inputs may be defined.
        self.modules = modules
        self._seeds = seeds
        #: The judge's, for the inputs that are being made.
        self.secret = 0
        self._reference = importlib.import_module("reference")

    def generate_input(self, case: dict[str, Any], secret: int) -> Any:
        self.secret = secret
        # Some boards also draw from the global generators.
        torch.manual_seed(secret)
        random.seed(secret)
        # The evaluator reads a list as a tuple.
        case = {name: tuple(part) if type(part) is list else part for name, part in case.items()}
        seed = {"seed": secret % self._seeds} if self._seeds else {}
        return self._reference.generate_input(**case, **seed)

    def ref_kernel(self, data: Any) -> Any:
        return self._reference.ref_kernel(data)

    def check_implementation(self, data: Any, output: Any) -> str | None:
        """The complaint, if there is one."""
        answer = self._reference.check_implementation(data, output)
        # Older boards give only the complaint, which is empty for a pass.
        passed, complaint = answer if isinstance(answer, tuple) else (not answer, answer)
        return None if passed else str(complaint)[:200]


class CrossEntropyBoard(Board):
    """Its check is part of its evaluator, and its reference has other names."""

    def generate_input(self, case: dict[str, Any], secret: int) -> Any:
        sizes = {"batch_size": _CROSS_ENTROPY_ROWS, **case}
        return self._reference.generate_inputs(**sizes, seed=secret)

    def ref_kernel(self, data: Any) -> Any:
        reference = self._reference
        return reference.reference_forward(*data[:2]), reference.reference_backward(*data)

    def check_implementation(self, data: Any, output: Any) -> str | None:
        rule = {"rtol": self._reference.RTOL, "atol": self._reference.ATOL}
        for name, got, want in zip(
            ("loss", "gradient"), output, self.ref_kernel(data), strict=True
        ):
            if got.dtype != want.dtype:
                return f"the {name} is {got.dtype}, not {want.dtype}"
            if not torch.allclose(got, want, **rule):
                return f"the {name} is off by up to {(got.float() - want).abs().max():.3g}"
        return None


def open_problem(
    device: torch.device, modules: list[str], entry_point: str, is_seeded: bool, small_seeds: bool
) -> Board:
    seeds = (_SMALL_SEEDS if small_seeds else _LARGE_SEEDS) if is_seeded else None
    board = (CrossEntropyBoard if entry_point == CROSS_ENTROPY.entry_point else Board)(
        modules, seeds
    )
    if small_seeds:
        _salt_generators(board, device)
    return board


def _salt_generators(board: Board, on: torch.device) -> None:
    """A kernel has the board's code too, and could work out the answer for every small seed."""
    seed_all = torch.manual_seed

    def salted(seed: int) -> int:
        return (seed + board.secret) % (1 << 63)

    class Generator(torch._C.Generator):
        def __new__(cls, device: Any = "cpu") -> Any:
            return super().__new__(cls, device if on.type == "cuda" else "cpu")  # type: ignore[call-arg]

        def manual_seed(self, seed: int) -> Any:
            return super().manual_seed(salted(seed))

    vars(torch).update(Generator=Generator, manual_seed=lambda seed: seed_all(salted(seed)))
