"""What a change of toolchain did to the same kernel's results."""

import statistics
from collections.abc import Sequence

from mirror.results import ToolchainChange, Verification


def compare_toolchains(first: Verification, other: Verification) -> ToolchainChange:
    """Two results for one kernel, each under its own `RunOptions.python`."""
    names = sorted({*first.versions, *other.versions})
    pairs = {name: (first.versions.get(name), other.versions.get(name)) for name in names}
    versions = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
    before, after = _times(first), _times(other)
    if not before or len(before) != len(after) or first.device != other.device:
        return ToolchainChange(versions, None)
    ratios = (new / old for old, new in zip(before, after, strict=True))
    return ToolchainChange(versions, statistics.geometric_mean(ratios))


def _times(result: Verification) -> Sequence[float]:
    return [case.seconds for case in result.cases]
