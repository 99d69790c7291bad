"""What pandas notes in a Parquet file about columns that it does not store there."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from mirror.readers.formats.interface import OpenFile
from mirror.readers.formats.partitions import is_license
from mirror.readers.records import Note, column_name, quote
from mirror.values.errors import MirrorError


def absent_columns(schema: Any) -> dict[str, range | None]:
    """A range index is kept as its bounds alone. The others were partitioned by, or dropped."""
    found: dict[str, range | None] = {}
    # Any program may have written these notes, and the rows can be read without them.
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        notes = schema.pandas_metadata
        for index in notes["index_columns"]:
            if isinstance(index, dict) and index["name"]:
                found[str(index["name"])] = range(index["start"], index["stop"], index["step"])
        found = {str(column["name"]): None for column in notes["columns"]} | found
    stored = set(map(column_name, schema.names))
    return {name: cells for name, cells in found.items() if column_name(name) not in stored}


def check_absent(
    file: OpenFile, absent: dict[str, range | None], wanted: Collection[str]
) -> Iterator[Note]:
    """Refuses the file if its rows would lack their numbers or their licence."""
    for name, cells in absent.items():
        column = column_name(name)
        if column not in wanted or (cells is None and column in dict(file.partition)):
            continue
        if cells is None:
            lost = f"was written with the column {quote(name)}, which is no longer in it"
            fix = "If it was partitioned by that column, name its folders COLUMN=VALUE"
            if is_license(column, file.settings):
                raise MirrorError(f"{file.name} {lost}. {fix}. If not, save it again with pandas.")
            yield Note(f"{lost}. {fix}")
        elif len(cells[: file.row_count + 1]) != file.row_count:
            raise MirrorError(
                f"{file.name} is part of a table with {quote(name)} as its range index, which "
                "pandas does not keep for a part. Save it again after df.reset_index()."
            )
