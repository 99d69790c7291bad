"""Held-out inputs: a problem's own, with other signs and scales.

The random numbers are altered as they are drawn. So whatever the problem builds from them, such as
a symmetric matrix or a softmax, keeps its structure, and a kernel may still rely on that.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

#: The key that makes a case a held-out one. No parameter can have this name.
HELD_OUT = "held-out inputs"
SMALLER, OTHER_SIGNS = "100 times smaller", "other signs"
UNEVEN, LARGER = "uneven scales", "3 times larger"
#: The mildest first, since a reference that asserts on a GPU cannot be asked again.
VARIATIONS = (SMALLER, OTHER_SIGNS, UNEVEN, LARGER)
#: For inputs that come from files, which none of those alters.
REORDERED = "stored inputs in another order"

_UNIFORM = (torch.rand, torch.rand_like, torch.Tensor.uniform_)
_NORMAL = (torch.randn, torch.randn_like, torch.Tensor.normal_)


class Varied(TorchFunctionMode):
    def __init__(self, variation: str, seed: int) -> None:
        super().__init__()
        self._variation, self._seed = variation, seed
        #: How many tensors it has altered.
        self.draws = 0

    def __enter__(self) -> "Varied":
        super().__enter__()  # type: ignore[no-untyped-call]
        return self

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        drawn = func(*args, **(kwargs or {}))
        if func in _UNIFORM or func in _NORMAL:
            self.draws += 1
            self._alter(drawn, is_uniform=func in _UNIFORM)
        return drawn

    def _alter(self, values: torch.Tensor, *, is_uniform: bool) -> None:
        if self._variation in (SMALLER, LARGER):
            values.mul_(0.01 if self._variation == SMALLER else 3)
        elif self._variation == UNEVEN:
            self._scale_unevenly(values)
        elif is_uniform:
            values.mul_(2).sub_(1)
        else:
            values.abs_()

    def _scale_unevenly(self, values: torch.Tensor) -> None:
        """A mean over part of even data is close to the mean over all of it.

        So along each axis the scale rises, and is smaller at the even places.
        """
        random = torch._C.Generator(values.device).manual_seed(self._seed // 2 + self.draws)
        for axis, side in enumerate(values.shape):
            factors = torch.rand(side, generator=random, device=values.device).mul_(0.4).add_(1.1)
            factors[::2].mul_(0.45)
            if side > 1:
                factors.mul_(torch.linspace(0.25, 1.5, side, device=values.device))
            values.mul_(factors.view(side, *[1] * (values.ndim - axis - 1)))
