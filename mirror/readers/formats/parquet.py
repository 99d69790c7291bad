"""Parquet, a few rows at a time. One column chunk of the real dataset is over 2 GB."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pyarrow as arrow  # type: ignore[import-untyped]
from pyarrow import parquet

from mirror.readers.formats.json_values import MAX_ROW_BYTES, TOO_LONG
from mirror.readers.formats.streams import refuse_bomb
from mirror.readers.records import BadRow, Rows, column_name
from mirror.values.errors import MirrorError

# Every row of a batch may hold its own copy of the longest value in a dictionary.
_BATCH_ROWS = 8
_BUFFER_BYTES = 2**20
_ADVICE = "save it as JSON Lines"


class ParquetRows:
    """A row's "line" is its number."""

    def __init__(self, path: Path, name: str) -> None:
        try:
            # Without these two settings, pyarrow reads each column chunk whole.
            self._file = parquet.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (arrow.ArrowException, OSError, ValueError) as error:
            raise MirrorError(f"{name} is damaged Parquet, or cut short: {error}") from error
        self.names: list[str] = self._file.schema_arrow.names
        self.count: int = self._file.metadata.num_rows
        self._packed_size = path.stat().st_size

    def read(self, wanted: Collection[str]) -> Rows:
        """Other columns are there by name, but empty. Raises BadRow where no more can be read."""
        columns = [name for name in self.names if column_name(name) in wanted]
        blank: dict[str, object] = dict.fromkeys(self.names)
        number = size = 0
        try:
            for group in range(self._file.num_row_groups):
                self._check_size(group)
                batches = self._file.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)
                for batch in map(_in_microseconds, batches):
                    size += batch.get_total_buffer_size()
                    refuse_bomb(size, self._packed_size, _ADVICE)
                    for row in _rows(batch):
                        number += 1
                        yield number, row if isinstance(row, BadRow) else blank | row
        except (arrow.ArrowException, OSError) as error:
            raise BadRow(f"the Parquet is damaged ({error})") from None
        finally:
            self._file.close()

    def _check_size(self, group: int) -> None:
        """A page is unpacked whole, so a bomb has to be known by what it declares."""
        facts = self._file.metadata.row_group(group)
        size = sum(facts.column(each).total_uncompressed_size for each in range(facts.num_columns))
        if size > max(facts.num_rows, 1) * MAX_ROW_BYTES:
            raise BadRow(TOO_LONG)
        refuse_bomb(size, self._packed_size, _ADVICE)


def _in_microseconds(batch: Any) -> Any:
    """Python's datetime holds nothing finer."""
    for place, field in enumerate(batch.schema):
        if arrow.types.is_timestamp(field.type):
            column = batch.column(place).cast(arrow.timestamp("us"), safe=False)
            batch = batch.set_column(place, field.name, column)
    return batch


def _rows(batch: Any) -> list[dict[str, object] | BadRow]:
    try:
        rows: list[dict[str, object] | BadRow] = batch.to_pylist(maps_as_pydicts="strict")
    except (ValueError, OverflowError, KeyError) as error:
        if len(batch) == 1:
            return [BadRow(f"a cell cannot be read ({error})")]
        return [row for place in range(len(batch)) for row in _rows(batch.slice(place, 1))]
    return rows
