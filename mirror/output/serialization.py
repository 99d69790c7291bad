"""Results as JSON, for the commands and the site alike."""

import json
import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from datetime import datetime
from typing import Any

from mirror.output.text import safe

_FORMULA_STARTS = ("=", "+", "-", "@")


def plain(value: object) -> Any:
    """A report as the dicts, lists and scalars that JSON can hold."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    raise TypeError(f"{type(value).__name__} has no JSON form")


def to_json(report: object) -> str:
    return json.dumps(plain(report), indent=2) + "\n"


def csv_cell(value: object) -> str:
    """A plain value as text that no spreadsheet takes for a formula."""
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    text = safe(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
