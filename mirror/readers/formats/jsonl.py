"""JSON Lines: one row on each line, in UTF-8."""

from io import BufferedReader

from mirror.readers.formats.json_values import MAX_ROW_BYTES, NOT_UTF8, TOO_LONG, parse_object
from mirror.readers.records import BadRow, Rows

MAX_BLANK_LINES = 1_000_000
# A longer line is not worth reading to its end, which a bomb may not have.
_LONGEST_SKIPPED = 8


def read_rows(file: BufferedReader) -> Rows:
    """Raises BadRow where nothing more can be read. Blank lines are no rows."""
    number = last_row = 0
    while line := file.readline(MAX_ROW_BYTES + 1):
        number += 1
        if len(line) > MAX_ROW_BYTES:
            _skip_rest(file, line)
            yield number, BadRow(TOO_LONG)
            continue
        try:
            row = _parse(line)
        except BadRow as problem:
            last_row = number
            yield number, problem
            continue
        if row is not None:
            last_row = number
            yield number, row
        elif number - last_row > MAX_BLANK_LINES:
            raise BadRow(f"over {MAX_BLANK_LINES:,} blank lines follow")


def _skip_rest(file: BufferedReader, part: bytes) -> None:
    for _ in range(_LONGEST_SKIPPED):
        if not part or part.endswith(b"\n"):
            return
        part = file.readline(MAX_ROW_BYTES)
    raise BadRow(TOO_LONG)


def _parse(line: bytes) -> dict[str, object] | None:
    try:
        text = line.decode("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise BadRow(f"byte {error.start + 1} {NOT_UTF8}") from None
    return parse_object(text) if text else None
