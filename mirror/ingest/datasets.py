"""A file of rows. Its first bytes decide its format, and each row's columns decide its schema."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from mirror.ingest.registry import load_formats, load_schemas
from mirror.readers.formats import delimited
from mirror.readers.formats.interface import OpenFile
from mirror.readers.formats.json_values import as_row
from mirror.readers.formats.streams import CountingReader, decompressed
from mirror.readers.records import BadRow, Item, Parsed, Row, Settings
from mirror.readers.schemas.interface import Schema

STANDARD_INPUT = "-"


class Dataset:
    def __init__(self, path: Path, name: str | None = None, *, is_named: bool = False) -> None:
        self._path, self._is_named = path, is_named
        self._is_stdin = str(path) == STANDARD_INPUT
        self.name = name or ("standard input" if self._is_stdin else str(path))
        self.size = 0 if self._is_stdin else path.stat().st_size
        self.position = 0

    def read(self, settings: Settings) -> Iterator[Item]:
        schemas, line = load_schemas(settings), 0
        path = None if self._is_stdin or not self._path.is_file() else self._path
        try:
            with nullcontext(sys.stdin.buffer) if self._is_stdin else self._path.open("rb") as raw:
                stream = decompressed(counter := CountingReader(cast(BufferedIOBase, raw)))
                file = OpenFile(self.name, path, stream, settings, schemas, self._is_named)
                matching = (format for format in load_formats() if format.matches(file))
                # Any other text is taken for CSV, whose error lists the columns that it found.
                for line, row in next(matching, delimited.FORMAT).read(file):
                    rows = file.row_count
                    self.position = self.size * line // rows if rows else counter.count
                    for parsed in _parse(row, line, schemas) if isinstance(row, dict) else [row]:
                        yield self.name, line, parsed
        except BadRow as problem:
            yield self.name, line + 1, BadRow(f"{problem}. The rest of the file is not read")
        for schema in schemas:
            yield from ((self.name, line, record) for line, record in schema.finish())


def _parse(row: Row, line: int, schemas: Sequence[Schema]) -> Iterator[Parsed]:
    """`row` may also be a page of rows from Hugging Face's rows API."""
    page = row.get("rows")
    is_page = isinstance(page, list) and "submission_id" not in row
    for number, entry in enumerate(cast(list[object], page) if is_page else [row], start=1):
        try:
            cells = _row_of_page(entry) if is_page else row
            schema = next((schema for schema in schemas if schema.matches(cells)), schemas[-1])
            if parsed := schema.read(cells, line):
                yield parsed
        except BadRow as problem:
            yield BadRow(f"row {number} of the page: {problem}") if is_page else problem


def _row_of_page(entry: object) -> Row:
    """The API shortens long cells, and lists them beside the row."""
    wrapper = as_row(entry)
    return as_row(wrapper.get("row")) | {"truncated_cells": wrapper.get("truncated_cells")}
