"""Typed values from a row's cells, however exporters, spreadsheets and people write them."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import TypeVar

from mirror.readers.cells.times import parse_time
from mirror.readers.formats.json_values import parse_object
from mirror.readers.records import BadRow, quote

Value = TypeVar("Value")

MAX_TEXT_LENGTH = 1000
MAX_INTEGER = 2**63 - 1

_BLANKS = frozenset({"null", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>", "\\n", "-"})
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
_GROUPED_DIGITS = re.compile(r"[1-9][0-9]{0,2}([,'\s][0-9]{3})+")
_LONG_IN_SCIENTIFIC_FORM = re.compile(r"[1-9](?:[.,][0-9]+)?[eE]\+[1-9][0-9]")
_LOST_DIGITS = "has lost its last digits. Write the number in full"
_WHOLE_DECIMAL = re.compile(r"[0-9]+\.0+")
_NO_BREAK_SPACES = re.compile("[\u00a0\u2007\u202f]")
_SURROGATES = re.compile("[\ud800-\udfff]")


def is_blank(value: object) -> bool:
    # pandas writes NaN for a missing value of any type.
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


class Cells:
    """A row. Each getter gives None for an absent or empty cell, and raises BadRow on a bad one."""

    def __init__(self, row: Mapping[str, object]) -> None:
        self._row = row

    @property
    def names(self) -> list[str]:
        return list(self._row)

    def required(self, getter: Callable[..., Value | None], name: str, *limit: int) -> Value:
        if (value := getter(name, *limit)) is None:
            raise self.missing(name)
        return value

    def missing(self, name: str) -> BadRow:
        if name in self._row:
            return BadRow(f"{name} is empty")
        return BadRow(f"there is no {name} column, only {quote(self.names, 300)}")

    def raw(self, name: str) -> object:
        return None if is_blank(value := self._row.get(name)) else value

    def text(self, name: str, limit: int = MAX_TEXT_LENGTH) -> str | None:
        value = self._row.get(name)
        # The fast path: nearly every cell is plain text, and an import reads ten million.
        if type(value) is str and value.isprintable() and len(value) <= limit:
            return value.strip() or None
        if is_blank(value):
            return None
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        if isinstance(value, dict | list):
            raise self._bad(name, "should be a single value")
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            value = int(value)
        # Fixed-width exports pad with NUL.
        text = str(value).rstrip("\0").strip()
        if len(text) > limit:
            raise self._bad(name, f"is over the limit of {limit:,} characters")
        # A lone surrogate is not a character, and neither SQLite nor git can hold it.
        return _SURROGATES.sub("\ufffd", text) or None

    def label(self, name: str, limit: int = MAX_TEXT_LENGTH) -> str | None:
        """A name that is compared with others, so "é" must be the same however it was typed."""
        if (text := self.text(name, limit)) is None or text.isascii():
            return text
        return unicodedata.normalize("NFC", _NO_BREAK_SPACES.sub(" ", text))

    def word(self, name: str) -> str | None:
        """Text from a fixed vocabulary, where "N/A" and similar words mean an empty cell."""
        if (text := self.text(name)) is None:
            return None
        text = text if text.isascii() else unicodedata.normalize("NFKC", text)
        return None if text.lower() in _BLANKS else text

    def identifier(self, name: str) -> str | None:
        """Text that may be a number, so that 7, 7.0 and "7" are one and the same."""
        text = self._digits(name)
        return text.partition(".")[0] if text and _WHOLE_DECIMAL.fullmatch(text) else text

    def integer(self, name: str) -> int | None:
        if type(value := self._row.get(name)) is int and 0 <= value <= MAX_INTEGER:
            return value
        if (text := self._digits(name)) is None:
            return None
        if _GROUPED_DIGITS.fullmatch(text):
            text = re.sub("[^0-9]", "", text)
        try:
            number = Decimal(text)
            if not 0 <= number <= MAX_INTEGER or number != number.to_integral_value():
                raise InvalidOperation
        except InvalidOperation:
            raise self._bad(name, f"is not a whole number from 0 to {MAX_INTEGER}") from None
        if int(number.as_tuple().exponent) > 0:
            raise self._bad(name, _LOST_DIGITS)
        return int(number)

    def number(self, name: str) -> float | None:
        if type(value := self._row.get(name)) is float:
            return None if math.isnan(value) else value
        if (text := self.word(name)) is None:
            return None
        if re.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}", text):
            raise self._bad(name, "is ambiguous. Use a decimal point and no thousands separator")
        try:
            number = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise self._bad(name, "is not a plain number, such as 0.00025") from None
        return None if math.isnan(number) else number

    def truth(self, name: str) -> bool | None:
        if type(value := self._row.get(name)) is bool:
            return value
        if (text := self.identifier(name)) is None:
            return None
        if text.lower() not in _TRUTHS:
            raise self._bad(name, "is neither true nor false")
        return _TRUTHS[text.lower()]

    def time(self, name: str) -> datetime | None:
        if (text := self.word(name)) is None:
            return None
        try:
            return parse_time(text)
        except ValueError as error:
            raise self._bad(name, str(error)) from None

    def nested(self, name: str) -> "Cells":
        """A cell that holds an object, or the JSON text of one."""
        value = self.raw(name)
        if isinstance(value, str) and value.lstrip().startswith("{'"):
            raise self._bad(name, "is a printed object, not JSON. Import the Parquet file itself")
        if isinstance(value, str) and value.lstrip().startswith("{"):
            try:
                value = parse_object(value.strip())
            except BadRow as error:
                raise BadRow(f"in {name}, {error}") from None
        if isinstance(value, dict):
            return Cells(value)
        if isinstance(value, list) or self.word(name):
            raise self._bad(name, "should be an object")
        return Cells({})

    def objects(self, name: str) -> list["Cells"]:
        """A cell that holds a list of objects."""
        return [Cells({name: item}).nested(name) for item in self._list(name)]

    def words(self, name: str) -> list[str]:
        return [word for item in self._list(name) if (word := Cells({name: item}).label(name))]

    def _list(self, name: str) -> list[object]:
        if not isinstance(value := self.raw(name) or [], list):
            raise self._bad(name, "should be a list")
        return value

    def _digits(self, name: str) -> str | None:
        """A word in which every digit counts. pandas and spreadsheets round long numbers."""
        value, text = self.raw(name), self.word(name)
        is_inexact = isinstance(value, float) and 2**53 <= value < math.inf
        if is_inexact or (text and _LONG_IN_SCIENTIFIC_FORM.fullmatch(text)):
            raise self._bad(name, _LOST_DIGITS)
        return text

    def _bad(self, name: str, problem: str) -> BadRow:
        return BadRow(f"{name} {quote(self._row[name])} {problem}")
