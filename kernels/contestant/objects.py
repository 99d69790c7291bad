"""A problem's own objects as tensors and plain values, and back.

Only the sandboxes do either. To the judge such an object is a dict like any other.
"""

import importlib
from collections.abc import Collection
from typing import Any

import torch
from torch import nn

#: The key that marks a dict as an object, and names its kind.
_KIND = "__kind__"
_MODULE_PARTS = ("_parameters", "_buffers", "_modules", "training")


def flatten(data: Any, modules: Collection[str]) -> Any:
    """Objects of the classes that `modules` define become dicts. Others are left as they are."""

    def flat(data: Any) -> Any:
        kind = type(data)
        if isinstance(data, torch.Tensor):
            # aiter notes on a tensor that it has shuffled it.
            if not vars(data) and kind is not nn.Parameter:
                return data.detach()
            name = "parameter" if kind is nn.Parameter else "tensor"
            return {_KIND: name, "tensor": data.detach(), "state": flat(vars(data))}
        if isinstance(data, torch.dtype):
            return {_KIND: "dtype", "name": str(data).removeprefix("torch.")}
        if isinstance(data, tuple | list):
            return (list if kind is list else tuple)(map(flat, data))
        if isinstance(data, dict):
            return {key: flat(item) for key, item in data.items()}
        if kind.__module__ in modules and hasattr(data, "__dict__"):
            return {_KIND: f"{kind.__module__}.{kind.__name__}", "state": flat(_state(data))}
        return data

    return flat(data)


def rebuild(data: Any) -> Any:
    """New objects round the same tensors. No class's `__init__` is run but that of `Module`."""
    if type(data) in (tuple, list):
        return type(data)(map(rebuild, data))
    if type(data) is not dict:
        return data
    parts = {key: rebuild(item) for key, item in data.items()}
    match parts.get(_KIND):
        case None:
            return parts
        case "dtype":
            return getattr(torch, parts["name"])
        case "tensor":
            made = parts["tensor"].detach()
        case "parameter":
            made = nn.Parameter(parts["tensor"], requires_grad=False)
        case name:
            module, _, class_name = name.rpartition(".")
            kind = getattr(importlib.import_module(module), class_name)
            made = object.__new__(kind)
            if isinstance(made, nn.Module):
                nn.Module.__init__(made)
    vars(made).update(parts["state"])
    return made


def _state(instance: object) -> dict[str, Any]:
    """A `Module` also has hooks, which are code."""
    left_out = vars(nn.Module()).keys() - _MODULE_PARTS if isinstance(instance, nn.Module) else ()
    return {name: value for name, value in vars(instance).items() if name not in left_out}
