"""A dataclass that gains a field is still validated, with no change to its reader."""

from dataclasses import dataclass

import pytest
from msgspec import Meta

from mirror.readers.records import BadRow
from mirror.readers.validation import items, validate, with_limits


@dataclass(frozen=True)
class Timing:
    seconds: float
    readings: tuple[float, ...] = ()


LIMITS = {float: Meta(ge=0, le=9, description="from 0 to 9"), tuple: items(2)}


def read(value):
    return validate(value, "timing", Timing, with_limits(Timing, LIMITS, {}))


def test_an_optional_field_may_be_given_or_missing():
    assert read({"seconds": 1, "readings": [2, 3.5]}) == Timing(1, (2, 3.5))
    assert read({"seconds": 1}) == Timing(1)


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        ([1, float("nan")], "timing.readings[1] is nan, not from 0 to 9"),
        ([1, 2, 3], "timing.readings is [1, 2, 3], not a list of 0 to 2"),
    ],
)
def test_an_optional_field_gets_the_limits_of_its_type(readings, message):
    with pytest.raises(BadRow) as raised:
        read({"seconds": 1, "readings": readings})
    assert str(raised.value) == message
