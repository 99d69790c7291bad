"""One JSON object, read strictly and within limits."""

import json
import re
from collections import Counter

from mirror.readers.records import BadRow, quote

MAX_ROW_BYTES = 32 * 2**20
MAX_DEPTH = 32

TOO_LONG = f"the row is over the limit of {MAX_ROW_BYTES >> 20} MiB"
TOO_LONG_JSON = f"{TOO_LONG}. If it is a whole table, save that as Parquet or JSON Lines"
NOT_UTF8 = "is not UTF-8. Save the file as UTF-8"
_TOO_DEEP = f"the JSON is nested more than {MAX_DEPTH} levels deep"
_CONTAINERS = (dict, list)
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class _Repeats(dict[str, object]):
    """An object that gave a key twice. Raising at once would lose the place where it ends."""

    key: str


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    mapping = dict(pairs)
    if len(mapping) == len(pairs):
        return mapping
    repeats = _Repeats()
    [(repeats.key, _)] = Counter(key for key, _ in pairs).most_common(1)
    return repeats


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def decode_value(text: str, start: int = 0) -> tuple[object, int]:
    """The value at `start`, and its end. Raises JSONDecodeError, or BadRow past a limit."""
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise BadRow("a number has thousands of digits") from None
    except RecursionError:
        raise BadRow(_TOO_DEEP) from None


def require_utf8(text: str) -> None:
    """`text` was decoded with `surrogateescape`, so that a bad byte costs only its own row."""
    if not text.isascii() and _ESCAPED_BYTE.search(text):
        raise BadRow(f"the row {NOT_UTF8}")


def as_row(value: object) -> dict[str, object]:
    level = [value]
    for _ in range(MAX_DEPTH):
        for member in level:
            if type(member) is _Repeats:
                raise BadRow(f"the key {quote(member.key)} is given twice")
        level = [
            child
            for parent in level
            if isinstance(parent, _CONTAINERS)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, _CONTAINERS)
        ]
        if not level:
            break
    else:
        raise BadRow(_TOO_DEEP)
    if not isinstance(value, dict):
        raise BadRow(f"expected a JSON object, not {quote(value)}")
    return value


def parse_object(text: str) -> dict[str, object]:
    """`text` has no white space at either end."""
    try:
        value, end = decode_value(text)
        if end < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
    except json.JSONDecodeError as error:
        raise BadRow(explain(error)) from None
    return as_row(value)


def explain(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 40]
    if rest.startswith("\r{"):
        return "rows are separated by carriage returns alone. Save the file with LF or CRLF"
    found = f"found {quote(rest, 30)}" if rest else "it ends there"
    return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno} ({found})"
