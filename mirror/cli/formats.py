"""Reports as JSON, JSON Lines and CSV. Lists are streamed, row by row."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from mirror.output.serialization import csv_cell, plain, to_json


def write_json(report: object) -> None:
    sys.stdout.write(to_json(report))


def write_list(reports: Iterable[object], output_format: str, columns: Sequence[str]) -> None:
    """Write `json`, `jsonl` or `csv`. CSV has only `columns`, and the others have every field.

    A column named `outer.inner` is a field of an object, and is headed `inner`.
    """
    rows = map(plain, reports)
    if output_format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(name.rpartition(".")[2] for name in columns)
        writer.writerows([csv_cell(_field(row, name)) for name in columns] for row in rows)
    elif output_format == "jsonl":
        sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)
    else:
        is_empty = True
        for row in rows:
            sys.stdout.write(("[\n  " if is_empty else ",\n  ") + json.dumps(row))
            is_empty = False
        sys.stdout.write("[]\n" if is_empty else "\n]\n")


def _field(row: Any, column: str) -> object:
    for name in column.split("."):
        row = row and row[name]
    return row
