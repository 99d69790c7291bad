"""The ranked cases, kept apart from the definitions because judging a claim needs no torch."""

from collections.abc import Iterable, Mapping
from typing import Any

#: One set of parameters, such as `{"size": 1024}`. Seeds are the judge's, and no part of it.
Case = Mapping[str, Any]


def cases(names: str, rows: Iterable[tuple[Any, ...]]) -> tuple[Case, ...]:
    return tuple(dict(zip(names.split(), row, strict=True)) for row in rows)


def describe_case(case: Case) -> str:
    """The case as KernelBot spells it."""
    return "; ".join(f"{name}: {value}" for name, value in sorted(case.items()))


def parse_case(text: str) -> Case:
    pairs = (part.partition(":") for part in text.split(";"))
    return {name.strip(): case_value(value.strip()) for name, _, value in pairs}


def case_value(text: str) -> int | str:
    """KernelBot converts whole numbers and leaves all else as text, even `False`."""
    digits = text.removeprefix("-")
    return int(text) if digits.isascii() and digits.isdigit() and len(digits) < 20 else text


_FP8_LAYERS = (
    (1536, 7168),
    (3072, 1536),
    (576, 7168),
    (7168, 256),
    (7168, 2048),
    (4608, 7168),
    (7168, 2304),
    (512, 7168),
    (4096, 512),
)
_TRIMUL_SHAPES = (
    (256, 2, 128, "normal"),
    (768, 1, 128, "cauchy"),
    (256, 2, 384, "normal"),
    (512, 1, 128, "normal"),
    (1024, 1, 128, "cauchy"),
    (768, 1, 384, "normal"),
    (1024, 1, 384, "normal"),
)

RANKED: dict[str, tuple[Case, ...]] = {
    "amd-fp8-mm": cases("m n k", ((m, n, k) for m in (1024, 6144) for n, k in _FP8_LAYERS)),
    "conv2d_v2": ({"size": 256, "kernelsize": 32, "channels": 128, "batch": 1},),
    "grayscale_v2": ({"size": 16384},),
    "histogram_v2": ({"size": 10_485_760, "contention": 10},),
    "linear_int8": cases("m n k", ((5120, 5120, 5120), (65536, 1280, 3840))),
    "matmul_f32": ({"size": 512},),
    "matmul_v2": ({"m": 4096, "n": 5120, "k": 4096},),
    "prefixsum_v2": ({"size": 1 << 28},),
    "reduction_f32": ({"size": 16_000_000},),
    "sort_v2": ({"size": 100_000_000, "offset": 6252},),
    "trimul": cases("seqlen bs dim distribution", _TRIMUL_SHAPES),
    "vectoradd_f32": ({"size": 32_000_000},),
    "vectoradd_v2": ({"size": 16384},),
    "vectorsum_v2": ({"size": 52_428_800},),
}
