"""A board's cases, and how KernelBot spells them."""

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
