"""CSV, with commas, semicolons or tabs, as programs and spreadsheets write it."""

import csv
from collections import Counter
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from typing import NamedTuple

from mirror.readers.formats.interface import Format, OpenFile, plain_or_compressed, schema_of_header
from mirror.readers.formats.json_values import MAX_ROW_BYTES, TOO_LONG, require_utf8
from mirror.readers.formats.jsonl import MAX_BLANK_LINES
from mirror.readers.records import BadRow, Rows, column_name, quote

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 20
_LONGEST_SPREADSHEET_CELL = 32_767


class Header(NamedTuple):
    #: How many title lines come before it.
    skip: int
    delimiter: str
    names: list[str]


def find_header(file: OpenFile) -> Header:
    """The first line that has the columns of some schema, or else the file's first line."""
    lines = file.stream.peek().splitlines()[:_MOST_TITLE_LINES] or [b""]
    candidates = [
        Header(skip, delimiter, [column_name(name.strip().strip('"')) for name in cells])
        for skip, line in enumerate(lines)
        for delimiter in _DELIMITERS
        for cells in [line.decode("utf-8-sig", "replace").split(delimiter)]
    ]
    widest = max(candidates[: len(_DELIMITERS)], key=lambda header: len(header.names))
    return max([widest, *candidates], key=lambda header: _certainty(header, file))


def _certainty(header: Header, file: OpenFile) -> int:
    """0 if it is no dataset's header. "Code" alone may be a title, or a column of a report."""
    if (schema := schema_of_header(header.names, file.schemas)) is None:
        return 0
    if all(key in header.names for key in schema.keys):
        return 3
    if file.has_suffix(".md", ".markdown", ".txt") or (header.skip and len(header.names) == 1):
        return 0
    return min(len(header.names), 2)


def _matches(file: OpenFile) -> bool:
    is_json = file.text.startswith(b"{")
    return not is_json and _certainty(find_header(file), file) > 0


def _read(file: OpenFile) -> Rows:
    """A row that spans several lines is numbered by its first line."""
    header, code_column = find_header(file), file.settings.columns.get("code", "code")
    file.check_header(header.names)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    lines = _Lines(file.stream)
    for _ in range(header.skip):
        next(lines)
    reader = csv.reader(lines, delimiter=header.delimiter, strict=True, skipinitialspace=True)
    names: list[str] = []
    blank_lines = 0
    while True:
        line, lines.row_length = lines.number + 1, 0
        try:
            cells = next(reader, None)
        except csv.Error as error:
            # After a stray quote, lines of source code would be mistaken for rows.
            yield line, BadRow(f"not valid CSV: {error}. The rest of the file is not read")
            return
        if cells is None:
            return
        blank_lines = 0 if any(map(str.strip, cells)) else blank_lines + 1
        if blank_lines > MAX_BLANK_LINES:
            raise BadRow(f"over {MAX_BLANK_LINES:,} blank lines follow")
        if blank_lines:
            continue
        # Concatenated files repeat their header, perhaps in another order.
        if not names or all(column_name(cell) in names for cell in cells):
            names = _names(cells)
        else:
            try:
                yield line, _row(names, cells, code_column, lines.last)
            except BadRow as problem:
                yield line, problem


def _names(cells: list[str]) -> list[str]:
    names = [column_name(cell) for cell in cells]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise BadRow(f"the column {quote(repeated[0])} is given twice")
    return names


def _row(names: list[str], cells: list[str], code_column: str, last_line: str) -> dict[str, object]:
    if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
        raise BadRow(f"the row has {len(cells)} cells, but the header has {len(names)}")
    for cell in cells:
        require_utf8(cell)
    row = {name: cell for name, cell in zip(names, cells, strict=False) if name}
    code = row.get(code_column, "")
    if len(code) == _LONGEST_SPREADSHEET_CELL:
        raise BadRow(f"code has {len(code):,} characters, so a spreadsheet has likely cut it short")
    # A final quote does not prove that the cell is complete: it may be half of an escaped one.
    if code and names[-1] == code_column and not last_line.endswith(("\n", "\r", "=")):
        raise BadRow("the file may be cut short in this code. If it is not, add a final line break")
    return dict(row)


class _Lines(Iterator[str]):
    def __init__(self, file: BufferedReader) -> None:
        self._file = TextIOWrapper(file, "utf-8-sig", errors="surrogateescape", newline="")
        self.number, self.row_length, self.last = 0, 0, ""

    def __next__(self) -> str:
        if not (line := self._file.readline(MAX_ROW_BYTES + 1)):
            raise StopIteration
        self.number, self.last = self.number + 1, line
        self.row_length += len(line)
        if self.row_length > MAX_ROW_BYTES:
            raise BadRow(TOO_LONG)
        return line


FORMAT = Format(_matches, _read, plain_or_compressed(".csv", ".tsv"))
