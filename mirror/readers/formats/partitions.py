"""Columns that are kept in the names of folders, as in `license=MIT/runner=H100/part-0.parquet`."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import unquote

from mirror.readers.cells.typed import is_blank
from mirror.readers.records import BadRow, Row, Settings, column_name, quote

#: Each column and its value, innermost folder first.
Partition = list[tuple[str, str | None]]

_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")
_OF_FASTPARQUET = re.compile(r"part\.[0-9]+\.parquet")


def partition_of(path: Path) -> Partition:
    """From the whole path, since the user may name one part, or a link to it."""
    spellings = (Path(os.path.abspath(path)), path.resolve())  # noqa: PTH100 (follows no link)
    return list(dict.fromkeys(cell for spelling in spellings for cell in _cells(spelling)))


def _cells(path: Path) -> Partition:
    # fastparquet escapes nothing, so a slash in a value makes another folder.
    is_raw = _OF_FASTPARQUET.fullmatch(path.name)
    folders = re.split("/(?=[^/]*=)", str(path.parent)) if is_raw else path.parent.parts
    pairs = (folder.split("=", 1) for folder in reversed(folders) if "=" in folder)
    return [
        (column_name(unquote(name)), None if value in _NULLS else unquote(value))
        for name, value in pairs
    ]


def with_partition(row: Row, partition: Partition, wanted: Collection[str], given: Settings) -> Row:
    """A row's own cell counts, but one licence must not hide another."""
    cells = dict(row)
    spelled = {column_name(name): name for name in row}
    for name, value in partition:
        if name not in wanted:
            continue
        own = cells.get(key := spelled.get(name, name))
        if is_blank(own):
            cells[key] = value
        elif value and is_license(name, given) and str(own).strip() != value.strip():
            raise BadRow(f"{name} is {quote(own)}, but a folder above it says {quote(value)}")
    return cells


def is_license(column: str, settings: Settings) -> bool:
    names = (column, *(ours for ours, theirs in settings.columns.items() if theirs == column))
    return any(re.search("licen[cs]e", name) for name in names)
