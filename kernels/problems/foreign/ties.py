"""Run a reference with its ties broken another way, wherever it sorts or picks an index."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

_aten = torch.ops.aten
_GIVE_FIRST = (_aten.argmax.default, _aten.argmin.default, _aten.max.dim, _aten.min.dim)
_CHOICES = (
    *(_aten.sort.default, _aten.sort.stable, _aten.argsort.default, _aten.argsort.stable),
    *(_aten.topk.default, _aten.kthvalue.default, _aten.median.dim, _aten.nanmedian.dim),
    *_GIVE_FIRST,
)


class Shuffled(TorchDispatchMode):  # type: ignore[no-untyped-call]
    """Each such operation sees its keys in a random order, and moved by a rounding error."""

    def __init__(self, nudge: Callable[[torch.Tensor], float]) -> None:
        """`nudge` gives the share by which keys may move."""
        super().__init__()  # type: ignore[no-untyped-call]
        self._nudge = nudge
        #: The keys of the last such operation, and their axis.
        self.last: tuple[torch.Tensor, int] | None = None

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        usual = func(*args, **kwargs)
        if func not in _CHOICES or not args[0].ndim or not args[0].numel():
            return usual
        defaults = {one.name: one.default_value for one in func._schema.arguments}
        given = defaults | dict(zip(defaults, args, strict=False)) | kwargs
        keys = args[0].flatten() if given["dim"] is None else args[0]
        axis = (given["dim"] or 0) % keys.ndim
        self.last = keys, axis

        side, device = keys.shape[axis], keys.device
        promises_order = given.get("stable") or func in _GIVE_FIRST
        order = (torch.arange if promises_order else torch.randperm)(side, device=device)
        shuffled = keys.index_select(axis, order)
        if share := self._nudge(keys):
            factors = torch.empty(side, dtype=torch.float, device=device)
            shuffled.movedim(axis, -1).mul_(factors.uniform_(1 - share, 1 + share))
        chosen = func(shuffled.reshape(args[0].shape), *args[1:], **kwargs)
        if isinstance(usual, torch.Tensor):
            return usual.copy_(order[chosen])
        values, indices = usual
        indices.copy_(order[chosen[1]])
        if not given.get("sorted", True):  # Such a top-k promises no order at all.
            indices.copy_(indices.index_select(axis, torch.randperm(given["k"], device=device)))
            values.copy_(keys.gather(axis, indices))
        return values, indices
