"""Two sections of benchmark reports, shape by shape."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence

from mirror.values.benchmarks import Benchmark, BenchmarkChange, BenchmarkRow, ShapeChange, Support

_Key = tuple[str, tuple[tuple[str, int], ...]]
_Pair = tuple[BenchmarkRow, BenchmarkRow]


def compare_sections(old: Benchmark, new: Benchmark) -> tuple[BenchmarkChange, list[str]]:
    """The change, and what could not be compared."""
    before, after = _by_shape(old.rows), _by_shape(new.rows)
    pairs = [(before[key], row) for key, row in after.items() if key in before]
    basis, notes = _basis(old, new, pairs)
    notes += dict.fromkeys(filter(None, (old.unit_doubt, new.unit_doubt)))
    shapes = tuple(
        ShapeChange(b.label, a.value, b.value, a.ratio, b.ratio, _speedup(basis, old, new, (a, b)))
        for a, b in pairs
    )
    if alone := len(old.rows) + len(new.rows) - 2 * len(pairs):
        notes.append(f"Rows left out for want of exactly one match on the other side: {alone}.")
    if doubted := sum(map(_is_contradicted, pairs)):
        notes.append(f"Shapes with a number that `mirror audit --claims` contradicts: {doubted}.")
    found = [each.speedup for each in shapes if each.speedup]
    mean = statistics.geometric_mean(found) if found else None
    return BenchmarkChange(basis, shapes, mean, len(found), sum(e > 1 for e in found)), notes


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
        return None, ["The two have no shape in common."]
    obstacle = _why_apart(old, new, pairs)
    if obstacle is None:
        notes = []
        if old.gpu is None:
            notes.append("The report names no GPU. Its two sections are taken to share one.")
        if any(a.unit is None for a, _ in pairs):
            notes.append("The report names no unit. Its two sections are taken to share one.")
        return "times" if new.lower_is_better else "rates", notes
    notes = [f"The kernels' own numbers are not compared: {obstacle}."]
    if not any(a.ratio and b.ratio for a, b in pairs):
        return None, notes
    notes.append(
        f"Each is set against its own baseline instead: {old.baseline or 'one with no name'}, "
        f"and {new.baseline or 'one with no name'}. A slower baseline looks like a gain."
    )
    return "ratios", notes


def _why_apart(old: Benchmark, new: Benchmark, pairs: Sequence[_Pair]) -> str | None:
    if old.gpu != new.gpu or not (old.gpu or old.digest == new.digest):
        return f"the GPUs are {old.gpu or 'unknown'} and {new.gpu or 'unknown'}"
    if old.lower_is_better is None or old.lower_is_better != new.lower_is_better:
        return "they are not known to be both times or both rates"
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


def _is_contradicted(pair: _Pair) -> bool:
    return any(each.status is Support.CONTRADICTED for row in pair for each in row.figures)
