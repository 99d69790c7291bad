"""Writes a solution's files to the scratch folder, and imports or builds them."""

import ctypes
import importlib
import os
import re
import sys
from contextlib import suppress
from importlib import util
from pathlib import Path
from typing import Any

from mirror.kernels.contestant.launches import loaded_libraries
from mirror.kernels.contestant.own_code import FOLDER, mark_unpacked
from mirror.kernels.problems.definitions.solution import TORCH, Solution
from mirror.values.conventions import SOLUTION_MODULE
from mirror.values.destinations import Declared

_HOST_SUFFIXES = (".cpp", ".cc", ".cxx", ".c")
_DRIVER_FLAG, _DRIVER = "-lcuda", "libcuda.so.1"
_TORCH_HAS = ("-lcublas", "-lcublasLt", "-lcudnn")
_MODULE_NAME = re.compile(r"(?m)^PYBIND11_MODULE\(\s*(\w{1,100})\s*,")


def load_solution(fields: dict[str, Any], architecture: str | None) -> Declared:
    """`fields` are those of a `Solution`. `architecture` is the GPU's, such as `9.0a`."""
    solution, folder = Solution(**fields), Path(os.environ["MIRROR_SCRATCH"]) / FOLDER
    for name, text in solution.files.items():
        path, data = folder / name, text.encode()
        # An earlier process of this run may have built from it, and ninja goes by dates.
        if not path.is_file() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    mark_unpacked(str(folder))
    if solution.binding is None:
        module = _imported(solution, folder)
    else:
        # A toolkit from PyPI has no driver to link with. Loaded like this, it needs no linking.
        with suppress(OSError):
            ctypes.CDLL(_DRIVER, ctypes.RTLD_GLOBAL)
        build = _built_by_torch if solution.binding == TORCH else _built_by_tvm_ffi
        module = build(solution, folder, architecture)
    if not hasattr(module, solution.function):
        raise LookupError(f"{solution.entry_file} does not define {solution.function}")
    return Declared(getattr(module, solution.function), solution.takes_destinations)


def _imported(solution: Solution, folder: Path) -> Any:
    """FlashInfer's files import each other relatively, and SOL-ExecBench's by their plain names."""
    stem = solution.entry_file.removesuffix(".py")
    sys.path[:0] = map(str, (folder, (folder / solution.entry_file).parent, folder.parent))
    importlib.invalidate_caches()
    # The module that calls this has a name that one of the files may have too.
    caller = sys.modules.pop(SOLUTION_MODULE)
    try:
        if "." not in stem:
            return importlib.import_module(f"{FOLDER}.{stem.replace('/', '.')}")
        # No import finds a name with a dot in it.
        spec = util.spec_from_file_location(f"{FOLDER}.__entry__", folder / solution.entry_file)
        assert spec and spec.loader
        module = sys.modules[spec.name] = util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
    finally:
        sys.modules[SOLUTION_MODULE] = caller


def _built_by_torch(solution: Solution, folder: Path, architecture: str | None) -> Any:
    from torch.utils import cpp_extension

    if architecture:
        os.environ["TORCH_CUDA_ARCH_LIST"] = architecture
    flags = {name: list(values) for name, values in solution.flags.items()}
    return cpp_extension.load(
        name=_extension_name(solution),
        sources=_sources(solution, folder, (".cu", *_HOST_SUFFIXES)),
        extra_include_paths=[str(folder)],
        extra_cflags=flags.get("cflags"),
        extra_cuda_cflags=flags.get("cuda_cflags"),
        extra_ldflags=[_linked(flag) for flag in flags.get("ld_flags", ()) if flag != _DRIVER_FLAG],
        with_cuda=solution.uses_cuda,
    )


def _built_by_tvm_ffi(solution: Solution, folder: Path, architecture: str | None) -> Any:
    tvm_ffi = importlib.import_module("tvm_ffi")
    if architecture:
        os.environ["TVM_FFI_CUDA_ARCH_LIST"] = architecture
    library = importlib.import_module("tvm_ffi.cpp").build(
        name=FOLDER,
        cpp_files=_sources(solution, folder, _HOST_SUFFIXES),
        cuda_files=_sources(solution, folder, (".cu",)),
        extra_include_paths=[str(folder)],
    )
    return tvm_ffi.load_module(library)


def _linked(flag: str) -> str:
    """torch's own copies of these have a version in their names, so `-l` would not find them."""
    if flag not in _TORCH_HAS:
        return flag
    name = f"lib{flag.removeprefix('-l')}.so"
    return next((str(path) for path in loaded_libraries() if path.name.startswith(name)), flag)


def _extension_name(solution: Solution) -> str:
    """Python finds a module's start by its name, which a few solutions spell out."""
    names = (name for text in solution.files.values() for name in _MODULE_NAME.findall(text))
    return next((name for name in names if name != "TORCH_EXTENSION_NAME"), FOLDER)


def _sources(solution: Solution, folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    return [str(folder / name) for name in solution.files if name.endswith(suffixes)]
