"""Results as JSON, for the commands and the site alike."""

import json
import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from datetime import datetime
from typing import Any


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
