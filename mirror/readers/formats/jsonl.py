"""JSON Lines: one row on each line, in UTF-8."""

import re
from io import BufferedReader

from mirror.readers.formats.interface import Format, OpenFile, plain_or_compressed
from mirror.readers.formats.json_values import MAX_ROW_BYTES, NOT_UTF8, TOO_LONG_JSON, parse_object
from mirror.readers.records import BadRow, Rows

MAX_BLANK_LINES = 1_000_000
# In multiples of MAX_ROW_BYTES. A line in a decompression bomb may never end.
_LONGEST_SKIPPED = 8


def _matches(file: OpenFile) -> bool:
    if not file.text:
        return not file.has_suffix(".md", ".markdown", ".txt")  # Those are empty reports.
    # The first line may be a bad row, so later lines count too, but not if Markdown quotes them.
    has_row = re.search(rb'\n\{\s*"', file.text) and not file.has_suffix(".md", ".markdown")
    return bool(file.text.startswith(b"{") or has_row or file.has_suffix(*FORMAT.suffixes))


def read_rows(file: BufferedReader) -> Rows:
    """Blank lines are skipped. Raises BadRow if the rest of the file cannot be read."""
    number = last_row = 0
    while line := file.readline(MAX_ROW_BYTES + 1):
        number += 1
        if len(line) > MAX_ROW_BYTES:
            _skip_rest(file, line)
            yield number, BadRow(TOO_LONG_JSON)
        elif (row := _parse(line)) is not None:
            last_row = number
            yield number, row
        elif number - last_row > MAX_BLANK_LINES:
            raise BadRow(f"over {MAX_BLANK_LINES:,} blank lines follow")


def _skip_rest(file: BufferedReader, part: bytes) -> None:
    for _ in range(_LONGEST_SKIPPED):
        if not part or part.endswith(b"\n"):
            return
        part = file.readline(MAX_ROW_BYTES)
    raise BadRow(TOO_LONG_JSON)


def _parse(line: bytes) -> dict[str, object] | BadRow | None:
    try:
        text = line.decode("utf-8-sig").strip()
        return parse_object(text) if text else None
    except UnicodeDecodeError as error:
        return BadRow(f"byte {error.start + 1} {NOT_UTF8}")
    except BadRow as problem:
        return problem


FORMAT = Format(
    _matches, lambda file: read_rows(file.stream), plain_or_compressed(".jsonl", ".ndjson", ".json")
)
