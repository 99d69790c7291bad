"""What the user says of a report. A wrong flag fails before any write."""

import os
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

from mirror.readers.cells.times import parse_time
from mirror.readers.records import quote
from mirror.reports.parsing.units import RATES, Kind, find_unit
from mirror.values.benchmarks import Given
from mirror.values.errors import MirrorError
from mirror.values.gpus import product

_LONGEST_GPU = 200


def read_given(
    gpu: str | None, unit: str | None, day: str | date | None, attach: Sequence[str]
) -> Given:
    if gpu is not None and not (gpu.strip() and gpu.isprintable() and len(gpu) <= _LONGEST_GPU):
        raise MirrorError(f"{quote(gpu)} cannot name a GPU.")
    found = find_unit(unit) if unit else None
    if unit is not None and not (found and found.kind in (Kind.TIME, *RATES)):
        raise MirrorError(
            f"{quote(unit)} is not a unit. Give ns, us, ms, s, or a rate such as GB/s."
        )
    for path in attach:
        if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113 (never raise)
            raise MirrorError(f"Cannot attach {path}: there is no such file or folder.")
    name = found.name if found else None
    return Given(product(gpu and gpu.strip()), name, _date(day), tuple(map(Path, attach)))


def _date(day: str | date | None) -> datetime | None:
    try:
        return None if day is None else parse_time(str(day))
    except ValueError as error:
        raise MirrorError(f"The date {quote(str(day))} {error}.") from None
