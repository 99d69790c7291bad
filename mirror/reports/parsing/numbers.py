"""A printed number, which stands for every value that rounds or truncates to it."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

from mirror.reports.parsing.units import Unit, find_unit

DIGITS = r"[0-9](?:[0-9.,']{0,38}[0-9])?(?:[eE][+-]?[0-9]{1,2})?"
UNIT = r"[^\W\d_]{1,12}(?:/[a-z]{1,9})?|[%\N{MULTIPLICATION SIGN}]"

_CELL = re.compile(
    rf"(?P<times>[x\N{{MULTIPLICATION SIGN}}])?(?P<sign>[+-]?)(?P<digits>{DIGITS})"
    rf"(?: ?(?:±|\+/?-) ?{DIGITS})? ?(?P<unit>{UNIT})?(?P<rest>.*)"
)
# What may follow a number without changing it: a spread, a remark in brackets, a mark.
_HARMLESS = re.compile(r"(?:faster|speed-?up|slower)? ?(?:(?:±|\+/?-|\().*|\W*)", re.IGNORECASE)
_SPACED_GROUP = re.compile(r"(?<=[0-9]) (?=[0-9]{3}(?![0-9]))")
_WITH_POINT = re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[,'][0-9]{3})+)(?:\.[0-9]+)?(?:[eE].*)?")
_SWAPPED = str.maketrans(".,", ",.")
_PLAIN = {ord("\N{MINUS SIGN}"): "-", **{0xFEE0 + ord(sign): sign for sign in "0123456789.,"}}
_LONGEST_CELL = 120
# A few steps of double precision, in which reports are worked out.
_SLACK = 2e-15


@dataclass(frozen=True)
class Interval:
    low: float
    high: float

    def meets(self, other: "Interval") -> bool:
        slack = _SLACK * max(abs(self.low), abs(other.low))
        return self.low <= other.high + slack and other.low <= self.high + slack

    def over(self, other: "Interval") -> "Interval":
        """This interval divided by `other`. Neither quantity may be negative."""
        low = max(self.low, 0) / other.high if other.high > 0 else 0
        return Interval(low, self.high / other.low if other.low > 0 else math.inf)

    def scaled(self, factor: float, offset: float = 0) -> "Interval":
        return Interval(*sorted((self.low * factor + offset, self.high * factor + offset)))

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


@dataclass(frozen=True)
class Number:
    value: float
    #: The place value of its last digit, or zero for an exact count.
    step: float
    unit: Unit | None = None
    #: As in `3x slower`.
    is_inverse: bool = False

    @property
    def scale(self) -> float:
        return self.unit.scale if self.unit else 1

    @property
    def amount(self) -> float:
        """In seconds, or whatever else its kind is counted in."""
        return self.value * self.scale

    @property
    def interval(self) -> Interval:
        """The amounts that round or truncate to this number, up to just below the next one."""
        size = abs(self.value)
        span = Interval(size - self.step / 2, size + self.step * (1 - 1e-6))
        return span.scaled(math.copysign(self.scale, self.value))

    def loosened(self) -> Self:
        """Without its trailing decimal zeros, which a spreadsheet adds and drops at will."""
        exponent = int(Decimal(repr(self.value)).normalize().as_tuple().exponent)
        return replace(self, step=max(self.step, 10.0 ** min(exponent, 0)))


def read_number(text: str, decimal_comma: bool = False) -> Number | None:
    """None for anything but one exact number, so also for `~3x`, `>10` and `2-3 ms`."""
    if not (found := _match(text)) or not _HARMLESS.fullmatch(rest := found["rest"].strip()):
        return None
    unit = find_unit(word) if (word := found["unit"] or found["times"]) else None
    digits = found["digits"].translate(_SWAPPED) if decimal_comma else found["digits"]
    if (word and not unit) or rest.startswith("+") != rest.startswith(("+-", "+/-")):
        return None
    if not _WITH_POINT.fullmatch(digits):
        return None
    exact = Decimal(found["sign"] + re.sub("[,']", "", digits))
    step = 10.0 ** int(exact.as_tuple().exponent)
    return Number(float(exact), step, unit, is_inverse="slower" in rest.lower())


def is_number(text: str) -> bool:
    return bool(read_number(text) or ("," in text and read_number(text, decimal_comma=True)))


def has_decimal_comma(cells: Iterable[str]) -> bool | None:
    """Decided by the cells that can be read in only one way. None if there are no such cells."""
    points = commas = 0
    for cell in cells:
        if ("," in cell or "." in cell) and (found := _match(cell)):
            digits = found["digits"]
            as_point = bool(_WITH_POINT.fullmatch(digits))
            as_comma = bool(_WITH_POINT.fullmatch(digits.translate(_SWAPPED)))
            points += as_point and not as_comma
            commas += as_comma and not as_point
    return commas > points if commas or points else None


def _match(text: str) -> re.Match[str] | None:
    if len(text) > _LONGEST_CELL:
        return None
    return _CELL.fullmatch(_SPACED_GROUP.sub("'", text.translate(_PLAIN)))
