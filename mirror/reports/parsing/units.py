"""The units that reports print."""

import re
from dataclasses import dataclass
from enum import StrEnum

from mirror.reports.parsing.tables import spaced


class Kind(StrEnum):
    TIME = "time"
    BANDWIDTH = "bandwidth"
    FLOPS = "flops"
    #: Anything else per second, such as tokens.
    RATE = "rate"
    #: A measurement with no unit, so a time or a rate.
    UNKNOWN = "unknown"
    RATIO = "ratio"
    PERCENT = "percent"
    CALLS = "calls"
    SIZE = "size"


RATES = (Kind.BANDWIDTH, Kind.FLOPS, Kind.RATE)
MEASURES = (Kind.TIME, *RATES, Kind.UNKNOWN)


@dataclass(frozen=True)
class Unit:
    name: str
    kind: Kind
    #: In seconds, bytes per second or operations per second.
    scale: float = 1


NANOSECONDS = Unit("ns", Kind.TIME, 1e-9)
_PREFIXES = {"K": 1, "M": 2, "G": 3, "T": 4, "P": 5}
_SPELLINGS = {
    NANOSECONDS: "ns nsec nanoseconds",
    Unit("µs", Kind.TIME, 1e-6): "µs us usec µsec microseconds",
    Unit("ms", Kind.TIME, 1e-3): "ms msec milliseconds",
    Unit("s", Kind.TIME): "s sec secs seconds",
    Unit("x", Kind.RATIO): "x \N{MULTIPLICATION SIGN}",
    Unit("%", Kind.PERCENT): "%",
    **{
        unit: spellings
        for p, power in _PREFIXES.items()
        for unit, spellings in (
            (Unit(f"{p}B/s", Kind.BANDWIDTH, 1000**power), f"{p}B/s {p}B/sec {p}Bps"),
            (Unit(f"{p}iB/s", Kind.BANDWIDTH, 1024**power), f"{p}iB/s"),
            (Unit(f"{p}FLOPS", Kind.FLOPS, 1000**power), f"{p}FLOPS {p}FLOP/s {p}FLOPS/s {p}F/s"),
            (Unit(f"{p}B", Kind.SIZE, 1000**power), f"{p}B {p}iB"),
        )
    },
}
_UNITS = {name.casefold(): unit for unit, names in _SPELLINGS.items() for name in names.split()}
_PER_SECOND = re.compile(r"[^\W\d]{1,12}/s(?:ec)?|fps|qps|[gt]ops", re.IGNORECASE)
_TIME_FOR_EACH = re.compile(r"/(?:it|iter|iteration|call|op|step|run|launch)\Z")
_WORD = re.compile(r"[^\W\d_]+(?:/[a-z]+)?|[%\N{MULTIPLICATION SIGN}]")


def find_unit(word: str) -> Unit | None:
    if word.endswith(("b/s", "bps")) and word[0].isupper() and len(word) == 4:
        return Unit(word, Kind.RATE)  # Gb/s is bits.
    plain = _TIME_FOR_EACH.sub("", word.casefold())
    return _UNITS.get(plain) or (Unit(word, Kind.RATE) if _PER_SECOND.fullmatch(word) else None)


def cell_unit(text: str) -> Unit | None:
    """In a column of units, where Nsight Compute writes `usecond`."""
    return find_unit(re.sub(r"\A([num]?s)econd\Z", r"\1", text)) if text else None


def header_unit(header: str) -> Unit | None:
    """As in `Time (ms)`, `time_us` and `AverageNs`. A bare `S` or `X` is a dimension."""
    header = spaced(header)
    header = re.sub(r"(?i)[_ ]per[_ ]s(?:ec|econd)?\b|(?<=[gtm]b)_s\b|(?<=flop)_s\b", "/s", header)
    found = [
        unit
        for word in _WORD.finditer(header)
        if (unit := find_unit(word[0]))
        and (len(word[0]) > 1 or word[0] == "%" or _ends_a_name(header, word))
    ]
    return found[-1] if found else None


def _ends_a_name(header: str, letter: re.Match[str]) -> bool:
    before, after = header[: letter.start()], header[letter.end() :]
    return letter[0] != "S" and before.endswith(("(", "[", "_")) and after in ("", ")", "]")
