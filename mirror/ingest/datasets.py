"""A file of rows. Its first bytes tell its format, and each row's keys tell its meaning."""

import codecs
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from io import BufferedIOBase, BufferedReader
from pathlib import Path
from typing import cast

from mirror.export import reader as exports
from mirror.readers.formats import delimited, json_documents, jsonl
from mirror.readers.formats.json_values import as_row
from mirror.readers.formats.streams import Counted, unpacked
from mirror.readers.records import BadRow, Item, Record, Rows, Settings, column_name, quote
from mirror.readers.schemas import leaderboards
from mirror.readers.schemas.catalog import Catalog, is_catalog_row
from mirror.readers.schemas.kernelbot import COLUMNS, read_record
from mirror.readers.schemas.replies import is_reply, read_reply
from mirror.receipts.reader import is_receipt, read_receipt
from mirror.reports.parsing.tables import BadReport
from mirror.values.boards import Board
from mirror.values.errors import MirrorError
from mirror.values.receipts import Receipt
from mirror.values.submissions import Copy

STANDARD_INPUT = "-"

_JSON_DOCUMENT = re.compile(rb"\[\s*+[{\]]|\{\s*?\n")
_OF_MARKDOWN = (".md", ".markdown")
_OF_TEXT = (*_OF_MARKDOWN, ".txt")
_OF_DATASETS = frozenset({"submission_id", "problem_name", "code"})
_NO_TABLE = "it has no table of times, rates or speed-ups"
_NO_PROFILE = "it has no profiler's rows, under a header with a name, calls and an average"
_OTHER_FORMATS = {
    (b"PK\x03\x04",): "is a zip archive or a workbook. Unpack it, or save it as CSV",
    (b"BZh", b"\xfd7zXZ"): "is packed with bzip2 or xz. Unpack it",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is UTF-16. Save it as UTF-8",
    (b"version https://git-lfs",): "is only a Git LFS pointer. Fetch it with `git lfs pull`",
}


class Dataset:
    def __init__(
        self, path: Path, name: str | None = None, copy: Copy | None = None, *, chosen: bool = False
    ) -> None:
        """`copy` says where it was published. One that the user has `chosen` may be a report."""
        self._path, self._copy, self._chosen = path, copy, chosen
        self._is_piped = str(path) == STANDARD_INPUT
        self.name = name or ("standard input" if self._is_piped else str(path))
        self.size = 0 if self._is_piped else path.stat().st_size
        self._counted: Counted | None = None
        self._line, self._lines = 0, 0

    @property
    def position(self) -> int:
        if self._lines:
            return self.size * self._line // self._lines
        return self._counted.count if self._counted else 0

    def read(self, settings: Settings) -> Iterator[Item]:
        catalog = Catalog()
        try:
            with self._open() as file:
                self._counted = Counted(file)
                stream = unpacked(self._counted)
                if self._may_be_report(stream.peek(), settings):
                    yield from self._report(stream, settings)
                    return
                for line, row in self._rows(stream, settings):
                    self._line = line
                    for found in self._meanings(row, settings, catalog):
                        yield self.name, self._line, found
        except BadRow as problem:
            yield self.name, self._line + 1, BadRow(f"{problem}. The rest of the file is not read")
        for line, record in catalog.records():
            yield self.name, line, record

    def _open(self) -> AbstractContextManager[BufferedIOBase]:
        if self._is_piped:
            return nullcontext(cast(BufferedIOBase, sys.stdin.buffer))
        return self._path.open("rb")

    def _may_be_report(self, start: bytes, settings: Settings) -> bool:
        """Whether it is text that no format of datasets takes."""
        text = start.removeprefix(codecs.BOM_UTF8).lstrip()
        signatures = (b"PAR1", b"{", *(each for group in _OTHER_FORMATS for each in group))
        is_empty = not (text or self.name.lower().endswith(_OF_TEXT))
        if is_empty or not self._chosen or settings.columns or text.startswith(signatures):
            return False
        names = delimited.find_header(start, "submission_id").names
        # A table of results may well have a column that links to the code.
        telling = {"submission_id"} if self.name.lower().endswith(_OF_MARKDOWN) else _OF_DATASETS
        is_dataset = telling.intersection(names) or leaderboards.is_leaderboard(names)
        return not (is_dataset or _JSON_DOCUMENT.match(text) or self._has_json_lines(text))

    def _has_json_lines(self, text: bytes) -> bool:
        is_markdown = self.name.lower().endswith(_OF_MARKDOWN)
        return not is_markdown and (".json" in self.name or bool(re.search(rb'\n\{\s*"', text)))

    def _report(self, file: BufferedReader, settings: Settings) -> list[Item]:
        from mirror.reports.parsing.documents import MAX_BYTES
        from mirror.reports.parsing.sources import is_named_as_data, read_report

        names = delimited.find_header(file.peek(), "submission_id").names
        refusal = f"{self.name} has no submission_id column, only {quote(names, 300)}"
        try:
            if found := list(read_report(self.name, file.read(MAX_BYTES + 1), settings)):
                return found
            cause = _NO_PROFILE if is_named_as_data(self.name) else _NO_TABLE
        except BadReport as problem:
            cause = f"at line {problem.line}, {problem}" if problem.line else str(problem)
        if self.name.lower().endswith(_OF_TEXT):
            raise MirrorError(f"{self.name} cannot be read as a benchmark report: {cause}.")
        raise MirrorError(f"{refusal}. --column maps other names. Nor is it a report: {cause}.")

    def _rows(self, file: BufferedReader, settings: Settings) -> Rows:
        start = file.peek()
        for signatures, advice in _OTHER_FORMATS.items():
            if start.startswith(signatures):
                raise MirrorError(f"{self.name} {advice}, and import it again.")
        if start.startswith(b"PAR1"):
            if not isinstance(file.raw, Counted):
                raise MirrorError(f"{self.name} is packed Parquet. Unpack it, and import it again.")
            return self._parquet_rows(settings)
        text = start.removeprefix(codecs.BOM_UTF8).lstrip()
        if _JSON_DOCUMENT.match(text):
            return json_documents.read_rows(file)
        if not text or text.startswith(b"{"):
            return jsonl.read_rows(file)
        key, code = (settings.columns.get(name, name) for name in ("submission_id", "code"))
        header = delimited.find_header(start, key)
        if key not in header.names and self._has_json_lines(text):
            return jsonl.read_rows(file)  # Its first line is a bad row.
        self._check_columns(header.names, settings)
        return delimited.read_rows(file, header, code)

    def _parquet_rows(self, settings: Settings) -> Rows:
        from mirror.readers.formats.parquet import ParquetRows

        if self._is_piped or not self._path.is_file():
            raise MirrorError(f"{self.name} is Parquet, which cannot be read from a pipe.")
        file = ParquetRows(self._path, self.name)
        self._lines = file.count
        if exports.MARKER in file.names:
            return file.read(exports.COLUMNS)
        self._check_columns([column_name(name) for name in file.names], settings)
        return file.read({*COLUMNS, *leaderboards.COLUMNS, *settings.columns.values()})

    def _check_columns(self, names: Collection[str], settings: Settings) -> None:
        """One message for the file is more use than the same rejection for each row."""
        if leaderboards.is_leaderboard(names):
            return
        for name in {"submission_id": "submission_id", **settings.columns}.values():
            if name not in names:
                raise MirrorError(
                    f"{self.name} has no {name} column, only {quote(list(names), 300)}. "
                    "--column maps other names."
                )

    def _meanings(
        self, row: dict[str, object] | BadRow, settings: Settings, catalog: Catalog
    ) -> Iterator[Record | Board | Receipt | BadRow]:
        try:
            if isinstance(row, BadRow):
                yield row
            elif exports.is_export_row(row):
                yield exports.read_export_row(row, settings)
            elif is_receipt(row):
                yield read_receipt(row)
            elif is_catalog_row(row):
                catalog.add(self._line, row)
            elif is_reply(row):
                yield read_reply(row)
            elif isinstance(page := row.get("rows"), list) and "submission_id" not in row:
                for number, entry in enumerate(page, start=1):
                    yield self._page_row(number, entry, settings)
            else:
                yield self._plain_row(row, settings)
        except BadRow as problem:
            yield problem

    def _page_row(self, number: int, entry: object, settings: Settings) -> Record | Board | BadRow:
        """A row on a page of Hugging Face's rows API, which lists the cells that it shortened."""
        try:
            wrapper = as_row(entry)
            cut = wrapper.get("truncated_cells")
            return self._plain_row(as_row(wrapper.get("row")) | {"truncated_cells": cut}, settings)
        except BadRow as problem:
            return BadRow(f"row {number} of the page: {problem}")

    def _plain_row(self, row: dict[str, object], settings: Settings) -> Record | Board:
        if leaderboards.is_leaderboard(row):
            return leaderboards.read_board(row)
        record = read_record(row, settings)
        return replace(record, copy=self._copy) if self._copy else record
