"""Which class of a problem's file is the problem, and which of a solution's file solves it."""

import re
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from torch import nn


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


def other_candidates(problem: ModuleType, chosen: type[nn.Module]) -> list[str]:
    """The names of the classes that might have been meant instead of the `chosen` one."""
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
