"""Parquet, a few rows at a time, because one column chunk of KernelBot's dataset is over 2 GB."""

from pathlib import Path
from typing import Any

from mirror.readers.formats.interface import Format, OpenFile
from mirror.readers.formats.json_values import MAX_ROW_BYTES, TOO_LONG
from mirror.readers.formats.pandas_metadata import absent_columns, check_absent
from mirror.readers.formats.streams import CountingReader, check_compression_ratio
from mirror.readers.records import BadRow, Rows, column_name
from mirror.values.errors import MirrorError

# Every row of a batch may hold its own copy of the longest value in a dictionary.
_BATCH_ROWS = 8
_ADVICE = "save it as JSON Lines"


def _open(path: Path, name: str) -> Any:
    import pyarrow as arrow  # type: ignore[import-untyped]
    from pyarrow import parquet

    try:
        # Without these two settings, pyarrow reads each column chunk whole.
        return parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    except (arrow.ArrowException, OSError, ValueError) as error:
        raise MirrorError(f"{name} is damaged Parquet, or cut short: {error}") from error


def _names(table: Any) -> list[str]:
    indexes = (name for name, cells in absent_columns(table.schema_arrow).items() if cells)
    return [*table.schema_arrow.names, *indexes]


def _read(file: OpenFile) -> Rows:
    """A row's "line" is its number. Columns that the schema does not use are given as None."""
    import pyarrow as arrow

    if not isinstance(file.stream.raw, CountingReader):
        raise MirrorError(f"{file.name} is packed Parquet (gzip or zstd). Decompress it first.")
    if file.path is None:
        raise MirrorError(f"{file.name} is Parquet, which cannot be piped. Save it as a file.")
    with _open(file.path, file.name) as table:
        file.row_count, file_size = table.metadata.num_rows, file.path.stat().st_size
        blank: dict[str, object] = dict.fromkeys(table.schema_arrow.names)
        absent = absent_columns(table.schema_arrow)
        wanted = file.check_header([column_name(name) for name in _names(table)])
        yield from ((0, note) for note in check_absent(file, absent, wanted))
        indexes = {
            n: iter(cells) for n, cells in absent.items() if cells and column_name(n) in wanted
        }
        columns = [name for name in blank if column_name(name) in wanted]
        number = size = 0
        try:
            for group in range(table.num_row_groups):
                _check_size(table.metadata.row_group(group), file_size)
                batches = table.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)
                for batch in map(_in_microseconds, batches):
                    size += batch.get_total_buffer_size()
                    check_compression_ratio(size, file_size, _ADVICE)
                    for row in _rows(batch):
                        blank |= {name: next(cells, None) for name, cells in indexes.items()}
                        number += 1
                        yield number, row if isinstance(row, BadRow) else blank | row
        except (arrow.ArrowException, OSError) as error:
            raise BadRow(f"the Parquet file is damaged ({error})") from None


def _check_size(group: Any, file_size: int) -> None:
    """pyarrow decompresses a page all at once, so the declared size is checked beforehand."""
    size = sum(group.column(index).total_uncompressed_size for index in range(group.num_columns))
    if size > max(group.num_rows, 1) * MAX_ROW_BYTES:
        raise BadRow(TOO_LONG)
    check_compression_ratio(size, file_size, _ADVICE)


def _in_microseconds(batch: Any) -> Any:
    """Python's datetime cannot hold nanoseconds."""
    import pyarrow as arrow

    for index, field in enumerate(batch.schema):
        if arrow.types.is_timestamp(field.type):
            column = batch.column(index).cast(arrow.timestamp("us"), safe=False)
            batch = batch.set_column(index, field.name, column)
    return batch


def _rows(batch: Any) -> list[dict[str, object] | BadRow]:
    try:
        return list(batch.to_pylist(maps_as_pydicts="strict"))
    except (ValueError, OverflowError, KeyError) as error:
        if len(batch) == 1:
            return [BadRow(f"a cell cannot be read ({error})")]
        return [row for index in range(len(batch)) for row in _rows(batch.slice(index, 1))]


FORMAT = Format(
    matches=lambda file: file.text.startswith(b"PAR1"),
    read=_read,
    # pandas' own manual names a compressed file `.parquet.gzip`.
    suffixes=(".parquet", ".parq", ".pq", ".parquet.gzip", ".parquet.snappy"),
    column_names=lambda path: _names(_open(path, str(path))),
    from_hub=True,
)
