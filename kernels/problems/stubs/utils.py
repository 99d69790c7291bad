"""The helpers that submissions import from `utils`, with the same names and arguments."""

import functools
import os
import random
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self

import torch


def set_seed(seed: int = 42) -> None:
    random.seed(seed)
    torch.manual_seed(seed)


def get_device(use_cuda: bool = True) -> torch.device:
    best = os.environ.get("MIRROR_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    return torch.device(best if use_cuda else "cpu")


def verbose_allclose(
    received: torch.Tensor,
    expected: torch.Tensor,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    max_print: int = 5,
) -> list[str]:
    """Complaints about `received`: none if it is close enough."""
    if received.shape != expected.shape:
        return ["the shapes differ"]
    close = torch.isclose(received.double(), expected.double(), rtol, atol, equal_nan=True)
    return [f"element {index} differs" for index in (~close).nonzero()[: max_print or 1].tolist()]


def verbose_allequal(
    received: torch.Tensor, expected: torch.Tensor, max_print: int = 5
) -> list[str]:
    return verbose_allclose(received, expected, 0, 0, max_print)


def match_reference(
    data: Any,
    output: torch.Tensor,
    reference: Callable[[Any], torch.Tensor],
    rtol: float = 1e-5,
    atol: float = 1e-8,
) -> tuple[bool, str]:
    complaints = verbose_allclose(output, reference(data), rtol, atol)
    return not complaints, "; ".join(complaints)


def make_match_reference(
    reference: Callable[[Any], torch.Tensor], **tolerance: Any
) -> Callable[[Any, torch.Tensor], tuple[bool, str]]:
    return functools.partial(match_reference, reference=reference, **tolerance)


def clear_l2_cache() -> None:
    torch.zeros(256 << 20, dtype=torch.uint8, device=get_device())


clear_l2_cache_large = clear_l2_cache


class DisableCuDNNTF32(ExitStack):
    def __enter__(self) -> Self:
        for flag, value in (("allow_tf32", False), ("deterministic", True)):
            self.callback(setattr, torch.backends.cudnn, flag, getattr(torch.backends.cudnn, flag))
            setattr(torch.backends.cudnn, flag, value)
        return self


class DeterministicContext(DisableCuDNNTF32):
    def __enter__(self) -> Self:
        before = torch.are_deterministic_algorithms_enabled()
        self.callback(torch.use_deterministic_algorithms, before)
        torch.use_deterministic_algorithms(True)
        return super().__enter__()
