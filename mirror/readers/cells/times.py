"""Parses dates and times in any common format, and refuses ambiguous ones."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from dateutil import parser

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIX = "Write it as 2026-04-20T12:19:34Z"
_MAX_LENGTH = 100
# A date is parsed with both defaults, so that a missing part gives two different results.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))


def parse_time(text: str) -> datetime:
    """The time in UTC. One with no zone is assumed to be UTC. Raises ValueError."""
    try:
        moment = _from_epoch(text) or _from_calendar(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (parser.ParserError, ArithmeticError):
        raise ValueError(f"is not a date. {_FIX}") from None


def _from_epoch(text: str) -> datetime | None:
    if not re.fullmatch(r"[0-9]{1,19}(\.[0-9]{1,20})?(e\+?[0-9]{1,2})?", text, re.IGNORECASE):
        return None
    # For the years 2001 to 2096, the size of the number tells its unit.
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**9 <= (seconds := Decimal(text) / per_second) < 4 * 10**9:
            return _EPOCH + timedelta(microseconds=round(seconds * 10**6))
    if re.fullmatch(r"(19|20)[0-9]{6}([0-9]{4}|[0-9]{6})?", text):
        return None  # 20260420, perhaps with a time of day
    raise ValueError(f"is not a Unix time in this century. {_FIX}")


def _from_calendar(text: str) -> datetime:
    if not text.isdigit():
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if len(text) > _MAX_LENGTH or not re.search(r"[0-9]{4}", text):
        raise ValueError(f"is not a date with a four-digit year. {_FIX}")
    # Browsers write "GMT+0200" for two hours east, which dateutil reads as POSIX does: west.
    text = re.sub(r"(GMT|UTC)(?=[+-][0-9])", "", text)
    year_leads = re.match(r"[0-9]{4}", text) is not None
    first, second = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_offset)
        for default, day_first in zip(_DEFAULTS, (False, not year_leads), strict=True)
    )
    if first != second:
        raise ValueError(f"is ambiguous: it could be {first.date()} or {second.date()}. {_FIX}")
    return first


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError(f"names its zone {name}, and such names are ambiguous. {_FIX}")
    return seconds
