"""The builder: import a submission, and call what would compile on its first call.

It gets no inputs and no GPU, and its errors count for nothing. Only what `ninja` records is kept.
"""

import inspect
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib import util
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

import torch

from mirror.kernels.builder.models import use_until_built
from mirror.kernels.contestant.models import lend_problem_names
from mirror.kernels.contestant.pretend_gpu import cuda_means
from mirror.kernels.contestant.pretend_streams import pretend_streams
from mirror.values.conventions import KERNELBENCH, SOLUTION_MODULE

# Not imported here: it reads variables that the submission may set first.
_EXTENSIONS = "torch.utils.cpp_extension"


def answer_for_gpu(properties: Mapping[str, Any]) -> None:
    """torch and many submissions choose the compiler's flags by these answers."""
    gpu = SimpleNamespace(**properties)
    vars(torch.cuda).update(
        is_available=lambda: True,
        device_count=lambda: 1,
        current_device=lambda: 0,
        get_device_properties=lambda *_, **__: gpu,
        # A function for each, since `torch._dynamo` cannot be imported if two names share one.
        **{name: lambda *_, **__: None for name in ("init", "set_device", "synchronize")},
    )
    pretend_streams()


def import_solution(*, is_model: bool) -> ModuleType:
    """As far as it gets. It lies where the contestant puts it."""
    path = Path.cwd() / f"{SOLUTION_MODULE}.py"
    shutil.copyfile(Path(__file__).parents[3] / path.name, path)
    sys.path.insert(0, str(path.parent))
    spec = util.spec_from_file_location(SOLUTION_MODULE, path)
    assert spec and spec.loader
    module = sys.modules[SOLUTION_MODULE] = util.module_from_spec(spec)
    with suppress(Exception, SystemExit):
        if is_model:
            lend_problem_names(path.read_bytes())
        spec.loader.exec_module(module)
    return module


def lazy_builds(names: Mapping[str, Any], entry_point: str) -> list[Callable[[], object]]:
    """The functions that take no argument, and lie between the entry point and a build.

    About half of real submissions with an extension compile it in such a function.
    """
    uses = {name: set(_names_in(value)) for name, value in names.items()}
    aliases = (name for name, value in names.items() if _is_of_extensions(value))
    builders = {"load_inline", "cpp_extension", _EXTENSIONS, *aliases}
    live = _reached(uses, entry_point) if uses.get(entry_point) else set(names)
    return [
        value
        for name, value in names.items()
        if name in live and uses[name] and _reached(uses, name) & builders and _needs_nothing(value)
    ]


def _is_of_extensions(value: object) -> bool:
    if inspect.isfunction(value):
        return value.__module__ == _EXTENSIONS
    return inspect.ismodule(value) and value.__name__ == _EXTENSIONS


def _names_in(value: object) -> Iterator[str]:
    """The global names and attributes that a function or class of the submission's mentions."""
    members: Iterable[object] = ()
    if isinstance(value, CodeType):
        yield from value.co_names
        members = [inner for inner in value.co_consts if isinstance(inner, CodeType)]
    elif inspect.isclass(value):
        members = vars(value).values() if value.__module__ == SOLUTION_MODULE else ()
    elif inspect.isfunction(function := _undecorated(value)):
        members = [function.__code__] if function.__module__ == SOLUTION_MODULE else ()
    for member in members:
        yield from _names_in(member)


def _undecorated(value: Any) -> Any:
    with suppress(Exception):
        return inspect.unwrap(value)


def _reached(uses: Mapping[str, set[str]], start: str) -> set[str]:
    found, new = set(), {start}
    while new:
        found |= new
        new = {used for name in new for used in uses.get(name, ())} - found
    return found


def _needs_nothing(function: Callable[..., object]) -> bool:
    with suppress(TypeError, ValueError):
        inspect.signature(function).bind()
        return True
    return False


def main() -> None:
    entry_point, properties = sys.argv[1], json.loads(sys.argv[2])
    is_model = entry_point == KERNELBENCH.entry_point
    if properties:
        answer_for_gpu(properties)
    # A buffer may be made before a build. With no values, a warm-up after it takes no time.
    with cuda_means("meta"):
        solution = import_solution(is_model=is_model)
        steps = lazy_builds(vars(solution), entry_point)
        if is_model:
            steps.append(partial(use_until_built, solution))
        for step in steps:
            with suppress(Exception, SystemExit):
                step()
    os._exit(0)  # The submission may have left threads behind.


if __name__ == "__main__":
    main()
