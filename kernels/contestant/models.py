"""KernelBench's convention: a module class, built from a seed and then called on the inputs."""

import builtins
import importlib
import io
import random
import re
import symtable
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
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


def problem_class(problem: ModuleType) -> type[nn.Module]:
    """`Model`. KernelBook's has another name, and is the last that no other class uses."""
    own = _models_of(problem)
    used = {name for kind in own for name in _names_in(kind) if name != kind.__name__}
    own.sort(key=lambda kind: kind.__name__ not in used)
    # Some of KernelBook's have a base class that happens to be called `Model`.
    if "Model" in used and _is_guess(problem):
        return own[-1]
    if not (found := getattr(problem, "Model", own[-1] if own else None)):
        raise AttributeError("it defines no class `Model`")
    return found


def other_candidates(problem: ModuleType) -> list[str]:
    """The names of the classes that might have been meant instead of `problem_class`."""
    chosen = problem_class(problem)
    others = (kind.__name__ for kind in _models_of(problem) if kind is not chosen)
    return list(others) if _is_guess(problem) else []


def is_of_kernelbook(problem: ModuleType) -> bool:
    """Every one of its problems gives the constructor's arguments in these words."""
    return b"return [[], {" in _source_of(problem)


def _is_guess(problem: ModuleType) -> bool:
    is_stated = re.search(rb"(?m)^Model *=", _source_of(problem))
    return not is_stated and (is_of_kernelbook(problem) or not hasattr(problem, "Model"))


def _source_of(module: ModuleType) -> bytes:
    return Path(vars(module)["__file__"]).read_bytes()


def _models_of(module: ModuleType) -> list[type[nn.Module]]:
    return [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, nn.Module)
        and value.__module__ == module.__name__
    ]


def _names_in(kind: type) -> Iterator[str]:
    yield from (base.__name__ for base in kind.__bases__)
    codes = [member.__code__ for member in vars(kind).values() if isinstance(member, FunctionType)]
    for code in codes:
        yield from code.co_names
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]


def solution_class(solution: ModuleType, setup: dict[str, Any]) -> Any:
    """kernelbench.com's solutions keep the problem's name."""
    meant, for_others = setup["name"], [f"{name}New" for name in setup["other_candidates"]]
    for name in (f"{meant}New", "ModelNew", *for_others, meant):
        if name in vars(solution):
            # Such a solution may hold a mere copy of the class that was taken, which would pass.
            if name in for_others:
                raise LookupError(f"{name} is not for {meant}, the class taken for the problem")
            return vars(solution)[name]
    return getattr(solution, f"{meant}New")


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
