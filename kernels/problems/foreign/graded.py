"""What every problem that comes as a `Reference` does in its sandbox."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from mirror.kernels.contestant.arena import map_tensors, tensors_in
from mirror.kernels.contestant.models import seed_all
from mirror.kernels.problems.foreign.ties import Shuffled
from mirror.kernels.problems.variations import HELD_OUT, Varied

_WIDENED = (torch.half, torch.bfloat16, torch.float)
_COMPUTED = (*_WIDENED, torch.double)
_GLANCE = 4096
# Each takes about a millisecond without values, and a recurrent network has 50,000.
_MOST_MEASURED_OPERATIONS = 2000


class Graded(ABC):
    #: Where the classes of its inputs may be defined.
    modules: tuple[str, ...] = ()

    def __init__(self, device: torch.device) -> None:
        self.device = device

    @abstractmethod
    def draw(self, case: dict[str, Any]) -> list[Any]:
        """A call's arguments, on the device. torch's global generators have a secret seed.

        Random values come from `torch.rand` or `torch.randn`, whose results a held-out draw alters.
        With a `meta` device it gives only their sizes.
        """

    @abstractmethod
    def run(self, arguments: list[Any]) -> Any:
        """The answer: a tensor, or a tuple of them. It may write to its arguments."""

    def run_in_float64(self, arguments: list[Any]) -> Any:
        """The arguments are in float64 already. It raises if the reference cannot be."""
        return self.run(arguments)

    def forget(self) -> None:  # noqa: B027
        """Drop whatever earlier calls may have left in the reference."""

    def weight_bytes(self) -> int:
        return 0

    def measure(self, case: dict[str, Any]) -> tuple[int, int]:
        """The bytes of a call's tensors, and of the weights. Nothing is allocated."""
        device, self.device = self.device, torch.device("meta")
        inputs = outputs = weights = 0
        # Code that reads a tensor's values fails here, and is stopped by its limits if too large.
        try:
            with suppress(Exception):
                weights = self.weight_bytes()
            with suppress(Exception), self.device:
                inputs = _bytes_in(arguments := self.draw(case))
                with _FewOperations():  # type: ignore[no-untyped-call]
                    outputs = _bytes_in(self.run(arguments))
        finally:
            self.device = device
        return inputs + outputs, weights

    def generate_input(self, case: dict[str, Any], secret: int) -> Any:
        variation = case.pop(HELD_OUT, None)
        with _seeded(secret):
            arguments = self.draw(case)
        if variation is None:
            return arguments
        # Indices and masks keep their usual values, which are the only valid ones.
        usual = iter([one if _is_whole(one) else None for one in tensors_in(arguments)])
        del arguments
        with _seeded(secret), Varied(variation, secret) as varied:
            arguments = self.draw(case)
        if not varied.draws:
            raise ValueError("it draws no random floats")
        return map_tensors(lambda new: new if (kept := next(usual)) is None else kept, arguments)

    def ref_kernel(self, data: Any) -> Any:
        return self.run(data)

    def afresh(self, data: Any) -> Any:
        self.forget()
        return self.run(data)

    def exact(self, data: Any) -> Any:
        """The answer in float64, or None if the reference does not allow that."""
        default = torch.get_default_dtype()
        torch.set_default_dtype(torch.double)
        try:
            wide = map_tensors(lambda one: one.double() if one.dtype in _WIDENED else one, data)
            return self.run_in_float64(wide)
        except Exception:
            return None
        finally:
            torch.set_default_dtype(default)

    def nudged(self, data: Any, least_step: float) -> Any:
        """The answer once every input has been moved by about one rounding error."""
        for tensor in tensors_in(data):
            if share := _nudge(tensor, least_step):
                tensor.mul_(torch.empty_like(tensor).uniform_(1 - share, 1 + share))
        return self.run(data)

    def shuffled(self, data: Any, least_step: float) -> Any:
        """The answer with ties broken at random, or None if it never sorts or picks an index."""
        with Shuffled(lambda keys: _nudge(keys, least_step)) as ties:
            answer = self.run(data)
        return answer if ties.last else None

    def last_keys(self, data: Any, least_step: float) -> tuple[torch.Tensor, int, float] | None:
        """What it last sorts or picks by, on which axis, and the share that `shuffled` moves it."""
        with Shuffled(lambda _: 0) as ties:
            self.run(data)
        if not ties.last:
            return None
        keys, axis = ties.last
        return keys.to(self.device), axis, _nudge(keys, least_step)


class _FewOperations(TorchDispatchMode):  # type: ignore[no-untyped-call]
    _count = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._count += 1
        if self._count > _MOST_MEASURED_OPERATIONS:
            raise TimeoutError("it has too many operations to be measured")
        return func(*args, **(kwargs or {}))


@contextmanager
def _seeded(secret: int) -> Iterator[None]:
    """A problem that sets a seed of its own would give every call the same inputs."""
    manual_seed = torch.manual_seed
    seed_all(secret)
    vars(torch)["manual_seed"] = lambda _: torch.default_generator
    try:
        yield
    finally:
        vars(torch)["manual_seed"] = manual_seed


def _nudge(tensor: torch.Tensor, least_step: float) -> float:
    """The share by which rounding may move its elements."""
    if tensor.dtype not in _COMPUTED or _is_whole(tensor):
        return 0.0
    return 2 * max(torch.finfo(tensor.dtype).eps, least_step)


def _is_whole(tensor: torch.Tensor) -> bool:
    """Labels and masks may come as floats. A float that is too large for a fraction is neither."""
    if tensor.dtype not in _COMPUTED:
        return not tensor.is_floating_point()
    start = tensor.reshape(-1)[:_GLANCE]
    limit = 1 / torch.finfo(tensor.dtype).eps
    return not start.frac().any() and bool((start.abs() < limit).all()) and not tensor.frac().any()


def _bytes_in(data: Any) -> int:
    return sum(tensor.numel() * tensor.element_size() for tensor in tensors_in(data))
