"""Two sections of benchmark reports, shape by shape."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence

from mirror.values.benchmarks import Benchmark, BenchmarkChange, BenchmarkRow, ShapeChange

_Key = tuple[str, tuple[tuple[str, int], ...]]
_Pair = tuple[BenchmarkRow, BenchmarkRow]


def compare_sections(old: Benchmark, new: Benchmark) -> tuple[BenchmarkChange, list[str]]:
    """The change from `old` to `new`, and notes on what could not be compared."""
    before, after = _by_shape(old.rows), _by_shape(new.rows)
    pairs = [(before[key], row) for key, row in after.items() if key in before]
    basis, notes = _basis(old, new, pairs)
    notes += dict.fromkeys(filter(None, (old.unit_doubt, new.unit_doubt)))
    shapes = tuple(
        ShapeChange(b.label, a.value, b.value, a.ratio, b.ratio, _speedup(basis, old, new, (a, b)))
        for a, b in pairs
    )
    if alone := len(old.rows) + len(new.rows) - 2 * len(pairs):
        notes.append(f"Rows skipped because no single row matches them on the other side: {alone}.")
    if doubted := sum(a.is_contradicted or b.is_contradicted for a, b in pairs):
        notes.append(f"Shapes with a contradicted number (see `mirror audit --claims`): {doubted}.")
    found = [shape.speedup for shape in shapes if shape.speedup]
    mean = statistics.geometric_mean(found) if found else None
    faster = sum(speedup > 1 for speedup in found)
    return BenchmarkChange(basis, shapes, mean, len(found), faster), notes


def _by_shape(rows: Sequence[BenchmarkRow]) -> dict[_Key, BenchmarkRow]:
    keys = list(map(_key, rows))
    counts = Counter(keys)
    return {key: row for key, row in zip(keys, rows, strict=True) if counts[key] == 1}


def _key(row: BenchmarkRow) -> _Key:
    """`(64, 32)` and `M=64, N=32` are one shape, but `add (64, 32)` is not `mul (64, 32)`."""
    words = re.findall(r"[^\W\d]+|\d+", row.label.casefold())
    if row.shape:
        spelling = {"x", *row.shape, *map(str, row.shape.values())}
        words = [word for word in words if word not in spelling]
    return " ".join(words), tuple(sorted(row.shape.items()))


def _basis(old: Benchmark, new: Benchmark, pairs: Sequence[_Pair]) -> tuple[str | None, list[str]]:
    if not pairs:
        return None, ["The two sections have no shape in common."]
    obstacle = _why_not_comparable(old, new, pairs)
    if obstacle is None:
        notes = []
        if old.gpu is None:
            notes.append("The report names no GPU, so both sections are assumed to use the same.")
        if any(a.unit is None for a, _ in pairs):
            notes.append("The report names no unit, so both sections are assumed to use the same.")
        return "times" if new.lower_is_better else "rates", notes
    notes = [f"The kernels' own numbers are not compared: {obstacle}."]
    if not any(a.ratio and b.ratio for a, b in pairs):
        return None, notes
    baselines = " and ".join(section.baseline or "an unnamed one" for section in (old, new))
    notes.append(
        f"Their speed-ups over their own baselines ({baselines}) are compared instead. "
        "If the newer baseline is slower, that looks like a faster kernel."
    )
    return "ratios", notes


def _why_not_comparable(old: Benchmark, new: Benchmark, pairs: Sequence[_Pair]) -> str | None:
    if old.gpu != new.gpu or not (old.gpu or old.digest == new.digest):
        return f"the GPUs are {old.gpu or 'unknown'} and {new.gpu or 'unknown'}"
    if old.lower_is_better is None or old.lower_is_better != new.lower_is_better:
        return "it is not known that both sections give times, or that both give rates"
    if not any(_numbers(old, new, pair) for pair in pairs):
        return "their units are unknown, or differ"
    return None


def _numbers(old: Benchmark, new: Benchmark, pair: _Pair) -> tuple[float, float] | None:
    """The kernel's two numbers, in one unit."""
    a, b = pair
    if a.seconds and b.seconds:
        return a.seconds, b.seconds
    is_one_column = (old.digest, old.kernel) == (new.digest, new.kernel)
    if a.value and b.value and a.unit == b.unit and (a.unit or is_one_column):
        return a.value, b.value
    return None


def _speedup(basis: str | None, old: Benchmark, new: Benchmark, pair: _Pair) -> float | None:
    a, b = pair
    if basis == "ratios" and a.ratio and b.ratio:
        speedup = b.ratio / a.ratio
    elif basis in ("times", "rates") and (numbers := _numbers(old, new, pair)):
        before, after = numbers
        speedup = before / after if basis == "times" else after / before
    else:
        return None
    return speedup if 0 < speedup < math.inf else None
