"""What a KernelBot solution needs beside it: the board's modules, and an example of a call."""

import re
from collections.abc import Iterator
from importlib.resources import files

from mirror.compliance.examples import example
from mirror.output.text import listed
from mirror.values.conventions import KERNELBOT

LICENSE = "Apache-2.0"
EXAMPLE = "example.py"

# The sandbox's own stubs. Its `reference` needs mirror, so it cannot be shipped.
_PROVIDED = ("task", "utils")
_NOT_PROVIDED = ("reference", "eval")
_HEADER = f"# Written by mirror, and no part of the kernel.\n# SPDX-License-Identifier: {LICENSE}\n"
_STATEMENT = r"(?m)(?:^|[;:])[ \t]*"
_DEFINED = re.compile(r"(?m)^(?:def |class )?(\w+)(?:\(| =)")
_MOST_NAMED = 8


def stand_ins(board: str, file_name: str, source: bytes) -> dict[str, str]:
    """Our files by name. There are none for a source that is not a board's solution."""
    if not _is_solution(file_name, source):
        return {}
    code = _text(source)
    modules = {f"{name}.py": _stub(name) for name in _PROVIDED if _imports(code, name)}
    return {name: _HEADER + text for name, text in {**modules, EXAMPLE: example(board)}.items()}


def unmet_imports(file_name: str, source: bytes) -> Iterator[str]:
    """A warning if the source imports something of the board's that the stand-ins lack."""
    if not _is_solution(file_name, source):
        return
    code = _text(source)
    lacking = [name for name in _NOT_PROVIDED if _imports(code, name)]
    for module in _PROVIDED:
        names = _names_from(code, module) - set(_DEFINED.findall(_stub(module)))
        lacking += (f"{module}.{name}" for name in sorted(names))
    if lacking:
        yield (
            f"The source imports {listed(lacking, _MOST_NAMED)}, for which there is no stand-in. "
            "Get that from the board's own files."
        )


def _is_solution(file_name: str, source: bytes) -> bool:
    return file_name.endswith(".py") and KERNELBOT.recognises(source)


def _text(source: bytes) -> str:
    """Without its comments."""
    return re.sub(r"#.*", "", source.decode("utf-8-sig", errors="replace").replace("\r", "\n"))


def _stub(module: str) -> str:
    return (files("mirror.kernels.problems.stubs") / f"{module}.py").read_text(encoding="utf-8")


def _imports(code: str, module: str) -> bool:
    """By pattern, since only a worker may parse a submission."""
    earlier = r"(?:[\w.]++(?: +as +\w+)? *, *){0,20}"
    forms = rf"from +{module} +import\b|import +{earlier}{module}(?![\w.])"
    return re.search(rf"{_STATEMENT}(?:{forms})", code) is not None


def _names_from(code: str, module: str) -> set[str]:
    lists = re.findall(rf"{_STATEMENT}from +{module} +import *(\([^()]*|[^\n;]*)", code)
    return {name for text in lists for name in re.findall(r"(?:^|[(,])\s*+(\w{1,80})", text)}
