"""JSON Lines: one row on each line, in UTF-8."""

import json
from collections import Counter
from collections.abc import Iterator
from io import BufferedReader

from mirror.readers.records import BadRow, quote
from mirror.values.errors import MirrorError

MAX_LINE_BYTES = 32 * 2**20
MAX_DEPTH = 32

_TOO_DEEP = f"the JSON is nested more than {MAX_DEPTH} levels deep"
_ARRAY = "expected a JSON object, not an array. `jq -c '.[]'` puts one object on each line"
# One message for such a file is more use than a rejection for each of its "lines".
_OTHER_FORMATS = {
    (b"PAR1",): "is Parquet. Convert it to JSON Lines",
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"): "is compressed. Unpack it",
    (b"\xff\xfe", b"\xfe\xff"): "is UTF-16. Save it as UTF-8",
    (b"[\n ", b"[\n\t", b"[\r\n ", b"[\r\n\t"): "is a JSON array. Convert it with `jq -c '.[]'`",
}


def read_rows(file: BufferedReader) -> Iterator[tuple[int, dict[str, object] | BadRow]]:
    """Each row with its line number, or what is wrong with that line. Blank lines are no rows."""
    for signatures, advice in _OTHER_FORMATS.items():
        if file.peek(4).startswith(signatures):
            raise MirrorError(f"{file.name} {advice}, and import it again.")
    lines = iter(lambda: file.readline(MAX_LINE_BYTES + 1), b"")
    for number, line in enumerate(lines, start=1):
        if len(line) > MAX_LINE_BYTES:
            while line and not line.endswith(b"\n"):
                line = file.readline(2**20)
            yield number, BadRow(f"the line is over the limit of {MAX_LINE_BYTES >> 20} MiB")
            continue
        try:
            if (row := _parse(line)) is not None:
                yield number, row
        except BadRow as problem:
            yield number, problem


def parse_object(text: str) -> dict[str, object]:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise BadRow(_explain(error)) from None
    except ValueError:
        raise BadRow("a number has thousands of digits") from None
    except RecursionError:
        raise BadRow(_TOO_DEEP) from None
    _check_depth(value)
    if isinstance(value, list):
        raise BadRow(_ARRAY)
    if not isinstance(value, dict):
        raise BadRow(f"expected a JSON object, not {quote(value)}")
    return value


def _parse(line: bytes) -> dict[str, object] | None:
    try:
        text = line.decode("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise BadRow(f"byte {error.start + 1} is not UTF-8. Save the file as UTF-8") from None
    return parse_object(text) if text else None


def _explain(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if error.doc == "[" or (rest == "," and error.doc.startswith("{")):
        return _ARRAY
    if error.doc[: error.pos].endswith("\r"):
        return "rows are separated by carriage returns alone. Save the file with LF or CRLF"
    found = f"found {quote(rest, 30)}" if rest else "the line ends"
    return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.pos + 1} ({found})"


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise BadRow(f"the key {quote(key)} is given twice")
    return mapping


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise BadRow(_TOO_DEEP)
