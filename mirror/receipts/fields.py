"""A JSON object from a stranger. Every field must be there, of its exact type and within bounds."""

from enum import StrEnum
from typing import TypeVar

from mirror.readers.records import BadRow, quote

_Choice = TypeVar("_Choice", bound=StrEnum)


class Field:
    """A value, with the path to it for messages. Each method raises BadRow if it does not fit."""

    def __init__(self, value: object, path: str) -> None:
        self.value, self._path = value, path

    def __getitem__(self, name: str) -> "Field":
        members = self._object()
        if name not in members:
            raise BadRow(f"{self._path} has no {name}")
        return Field(members[name], f"{self._path}.{name}")

    @property
    def is_null(self) -> bool:
        return self.value is None

    def members(self, most: int) -> list[tuple["Field", "Field"]]:
        """An object's names and values."""
        if len(members := self._object()) > most:
            raise self.is_not(f"an object of at most {most:,} entries")
        return [
            (Field(name, f"a name in {self._path}"), Field(value, f"{self._path}[{quote(name)}]"))
            for name, value in members.items()
        ]

    def items(self, most: int, least: int = 0) -> list["Field"]:
        if not (isinstance(self.value, list) and least <= len(self.value) <= most):
            size = f"{most:,}" if least == most else f"{least} to {most:,}"
            raise self.is_not(f"a list of {size}")
        return [Field(each, f"{self._path}[{place}]") for place, each in enumerate(self.value)]

    def text(self, longest: int) -> str:
        if not (isinstance(self.value, str) and len(self.value) <= longest):
            raise self.is_not(f"a text of at most {longest:,} characters")
        return self.value

    def name(self, longest: int) -> str:
        if not (text := self.text(longest)) or not text.isprintable():
            raise self.is_not("a printable name")
        return text

    def exactly(self, *allowed: str) -> str:
        if self.value not in allowed:
            raise self.is_not(" or ".join(allowed))
        return str(self.value)

    def choice(self, kind: type[_Choice]) -> _Choice:
        return kind(self.exactly(*kind))

    def truth(self) -> bool:
        if not isinstance(self.value, bool):
            raise self.is_not("true or false")
        return self.value

    def number(self, most: float) -> float:
        value = self.value
        # NaN fails every comparison.
        if isinstance(value, bool) or not (isinstance(value, int | float) and 0 <= value <= most):
            raise self.is_not(f"a number from 0 to {most:g}")
        return float(value)

    def index(self, size: int) -> int:
        if not (type(self.value) is int and 0 <= self.value < size):
            raise self.is_not(f"a whole number from 0 to {size - 1}")
        return self.value

    def is_not(self, wanted: str) -> BadRow:
        return BadRow(f"{self._path} is {quote(self.value)}, not {wanted}")

    def _object(self) -> dict[str, object]:
        if not isinstance(self.value, dict):
            raise self.is_not("an object")
        return self.value
