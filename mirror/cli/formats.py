"""Reports as JSON, JSON Lines and CSV. Lists are written as they come."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from datetime import datetime
from typing import Any

from mirror.wording import safe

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


def write_json(report: object) -> None:
    sys.stdout.write(json.dumps(plain(report), indent=2) + "\n")


def write_list(reports: Iterable[object], output_format: str, columns: Sequence[str]) -> None:
    """Write `json`, `jsonl` or `csv`. CSV has only `columns`, and the others have every field."""
    rows = map(plain, reports)
    if output_format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_cell(row[name]) for name in columns] for row in rows)
    elif output_format == "jsonl":
        sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)
    else:
        is_empty = True
        for row in rows:
            sys.stdout.write(("[\n  " if is_empty else ",\n  ") + json.dumps(row))
            is_empty = False
        sys.stdout.write("[]\n" if is_empty else "\n]\n")


def _cell(value: object) -> str:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    text = safe(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
