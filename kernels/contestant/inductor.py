"""What code that Inductor wrote asks of torch. KernelBook is such code, from torch 2.5."""

import importlib
import math
import re
from collections.abc import Callable, Mapping
from threading import Event

import torch

#: Set if the solution has our `grid`, and so would not run in this torch by itself.
SUPPLIED_GRID = Event()
_HEURISTICS = "torch._inductor.runtime.triton_heuristics"
_IMPORTS_GRID = re.compile(
    rb"(?m)^ *from %b import (\([\w\s,]{0,400}|[\w ,]{0,400})\bgrid\b" % _HEURISTICS.encode()
)
# CUDA's limit. Inductor's kernels take the rest of that axis from the third.
_MOST_ALONG_Y = 65_535


def supply_grid(source: bytes) -> None:
    """Newer releases of torch work out a launch's size another way."""
    if _IMPORTS_GRID.search(source):
        names = vars(importlib.import_module(_HEURISTICS))
        if names.setdefault("grid", _grid) is _grid:
            SUPPLIED_GRID.set()


def _grid(*sizes: int) -> Callable[[Mapping[str, int]], tuple[int, ...]]:
    """The last size is along x."""

    def programs(arguments: Mapping[str, int]) -> tuple[int, ...]:
        blocks = (arguments.get(f"{axis}BLOCK") or 1 for axis in "XYZ")
        counts = [math.ceil(size / block) for size, block in zip(sizes[::-1], blocks, strict=False)]
        if len(counts) == 2 and (layers := math.ceil(counts[1] / _MOST_ALONG_Y)) > 1:
            return counts[0], math.ceil(counts[1] / layers), layers
        return tuple(counts)

    return programs


def pretend_for_inductor() -> None:
    """For the rest of this process. Its code goes round torch's Python functions for a GPU."""
    guards = vars(torch._C._dynamo.guards)
    guards["_empty_strided_cuda"] = guards["_empty_strided_cpu"]
    vars(torch._C)["_cuda_getCurrentRawStream"] = lambda _: 0
