"""JSON that is not one row to a line: an array of rows, or indented objects one after another.

ijson is not used: it replaces a lone surrogate with "?", which would alter a source, stops at NaN,
crashes on a very long integer, and gives no line numbers.
"""

import json
import re
from io import BufferedReader, TextIOWrapper

from mirror.readers.formats import json_values
from mirror.readers.formats.interface import Format, OpenFile
from mirror.readers.formats.json_values import MAX_ROW_BYTES, TOO_LONG_JSON
from mirror.readers.records import BadRow, Rows

_CHUNK = 2**20
_START = re.compile(rb"\[\s*+[{\]]|\{\s*?\n")
_BETWEEN_ROWS = re.compile(r"[\s,]*+(\[?)[\s,]*+(\]?)[\s,]*+")
# An error this near the end of the text may be a word or a number that goes on in the next chunk.
_LONGEST_WORD = 12


def _read(file: OpenFile) -> Rows:
    """A syntax error ends the reading, because the start of the next row cannot be found."""
    reader = _Reader(file.stream)
    while reader.find_row():
        line = reader.line
        try:
            value, text = reader.take_value()
        except json.JSONDecodeError as error:
            line += error.doc.count("\n", reader.start, error.pos)
            yield line, BadRow(f"{json_values.explain(error)}. The rest of the file is not read")
            return
        try:
            json_values.require_utf8(text)
            yield line, json_values.as_row(value)
        except BadRow as problem:
            yield line, problem
    if reader.open_arrays > 0:
        yield reader.line, BadRow("the file is cut short: its array is never closed")


class _Reader:
    """Holds only one chunk or one row in memory, however long the array is."""

    def __init__(self, file: BufferedReader) -> None:
        self._file = TextIOWrapper(file, "utf-8-sig", errors="surrogateescape")
        self._text = ""
        self.start, self.line, self.open_arrays = 0, 1, 0

    def find_row(self) -> bool:
        skipped = 0
        while self.start < len(self._text) or self._read_more():
            between = _BETWEEN_ROWS.match(self._text, self.start)
            if not (between and between[0]) or (between[1] and self.open_arrays):
                return True
            self.open_arrays += len(between[1]) - len(between[2])
            skipped += len(self._advance(between.end()))
            if skipped > MAX_ROW_BYTES:
                raise BadRow(TOO_LONG_JSON)
        return False

    def take_value(self) -> tuple[object, str]:
        while True:
            try:
                value, end = json_values.decode_value(self._text, self.start)
            except json.JSONDecodeError as error:
                at_end = error.pos + _LONGEST_WORD > len(self._text)
                if not (at_end or error.msg.startswith("Unterminated")) or not self._read_more():
                    raise
            else:
                return value, self._advance(end)

    def _advance(self, end: int) -> str:
        passed = self._text[self.start : end]
        self.line += passed.count("\n")
        self.start = end
        return passed

    def _read_more(self) -> bool:
        held = len(self._text) - self.start
        if held > MAX_ROW_BYTES:
            raise BadRow(TOO_LONG_JSON)
        if more := self._file.read(max(_CHUNK, held)):
            self._text, self.start = self._text[self.start :] + more, 0
        return bool(more)


FORMAT = Format(matches=lambda file: bool(_START.match(file.text)), read=_read)
