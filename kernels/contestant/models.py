"""KernelBench's convention: a module class, built from a seed and then called on the inputs."""

import builtins
import importlib
import io
import random
import symtable
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import IO, Any

import torch
from torch import nn

from mirror.kernels.contestant.arena import map_tensors
from mirror.kernels.contestant.channel import Message

PROBLEM_MODULE = "reference"
# KernelBench's. Weights are no secret, and some solutions set this seed themselves.
WEIGHT_SEED = 42
# Every call in training mode changes these, so they say nothing of how a model was built.
_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")


def seed_all(seed: int) -> None:
    torch.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):  # torch has imported it, if it is installed.
        numpy.random.seed(seed if seed < 1 << 32 else divmod(seed, 1 << 32))


def import_problem() -> ModuleType:
    """From the seed, since a file may draw constants."""
    seed_all(WEIGHT_SEED)
    return importlib.import_module(PROBLEM_MODULE)


def build(kind: Any, setup: dict[str, Any], device: torch.device) -> Any:
    """On the host and then moved, as KernelBench does, so that equal draws give equal weights."""
    given = setup["arguments"], setup["keywords"]
    arguments, keywords = map_tensors(lambda tensor: tensor.to(device, copy=True), given)
    seed_all(WEIGHT_SEED)
    model = kind(*arguments, **keywords)
    if isinstance(model, nn.Module):
        model.to(device)
        if setup["eval"]:
            model.eval()
    return model


def plain_result(result: Any) -> Any:
    """One real tensor, or a flat tuple. Inductor's code flattens what a model nests."""
    if type(result) is torch.Tensor and not result.is_complex():
        return result
    parts = tuple(_parts(result))
    return parts[0] if len(parts) == 1 else parts or result


def _parts(result: Any) -> Iterator[Any]:
    if isinstance(result, tuple | list):
        for item in result:
            yield from _parts(item)
    elif type(result) is nn.Parameter:
        yield from _parts(result.detach())
    elif type(result) is torch.Tensor and result.is_complex():
        yield torch.view_as_real(result.resolve_conj())
    elif result is not None:
        yield result


def is_weight(value: object) -> bool:
    """Of a `state_dict`, which may also hold plain values, and weights that are yet to be drawn."""
    return isinstance(value, torch.Tensor) and not nn.parameter.is_lazy(value)


def pack(value: Any) -> torch.Tensor:
    """As bytes that the judge passes on unread."""
    torch.save(value, file := io.BytesIO())
    return torch.frombuffer(file.getbuffer(), dtype=torch.uint8)


def unpack(file: IO[bytes]) -> Any:
    """Only tensors and plain values."""
    return torch.load(file, map_location="cpu", weights_only=True)


def load_weights(model: Any, state: dict[str, torch.Tensor]) -> Message:
    """Loads those whose names and shapes fit. Counts the weights that it changes or lacks."""
    weights = {name: tensor for name, tensor in state.items() if not name.endswith(_STATISTICS)}
    if not isinstance(model, nn.Module):
        return {"changed": 0, "lacking": len(weights)}
    own = model.state_dict()
    fitting = {
        name: tensor
        for name, tensor in state.items()
        if is_weight(own.get(name)) and own[name].shape == tensor.shape
    }
    changed = [
        name
        for name, tensor in weights.items()
        if name in fitting and not torch.equal(own[name].cpu(), tensor.to(own[name].dtype))
    ]
    model.load_state_dict(fitting, strict=False)
    held = [tensor for tensor in model.state_dict().values() if is_weight(tensor)]
    lacking = [
        name
        for name, tensor in weights.items()
        if name not in fitting and not any(_has_values_of(one, tensor) for one in held)
    ]
    return {"changed": len(changed), "lacking": len(lacking)}


def _has_values_of(tensor: torch.Tensor, other: torch.Tensor) -> bool:
    """In any order, since a solution may keep a weight transposed."""
    if tensor.numel() != other.numel() or not tensor.numel():
        return False
    ends = [torch.stack(one.float().aminmax()).cpu() for one in (tensor, other)]
    return torch.allclose(ends[0], ends[1], rtol=1e-2, atol=0) and torch.allclose(
        tensor.float().sum().cpu(), other.float().sum(), rtol=5e-2
    )


def lend_problem_names(source: bytes) -> None:
    """KernelBench runs a solution among the problem's names, and some use them unimported.

    Only for such a solution does the problem's code run in the solution's sandbox. It leaves
    the seed as the problem finds it, so that equal draws give equal constants in both files.
    """
    wanted: set[str] = set()
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        top = symtable.symtable(source, "", "exec")  # type: ignore[arg-type]
        symbols = [symbol for table in _tables(top) for symbol in table.get_symbols()]
        names = [symbol for symbol in symbols if symbol.is_global()]
        bound = {name.get_name() for name in names if name.is_assigned() or name.is_imported()}
        wanted = {name.get_name() for name in names} - bound - vars(builtins).keys()
    if wanted := {name for name in wanted if not name.startswith("__")}:
        problem = vars(import_problem())
        vars(builtins).update({name: problem[name] for name in wanted & problem.keys()})
    seed_all(WEIGHT_SEED)


def _tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _tables(child)
