"""Rates, set against the peak that the report states and the one that is known for its GPU."""

import re
from collections.abc import Mapping

from mirror.crosscheck.verdicts import Verdict, like
from mirror.readers.reports.numbers import Number
from mirror.readers.reports.units import Kind
from mirror.values.benchmarks import Support
from mirror.values.gpus import find_gpu, short_name

_NO_FILE = "no file gives it"


def check_rate(number: Number, stated: Mapping[Kind, Number], gpu: str | None) -> Verdict:
    kind = number.unit.kind if number.unit else Kind.UNKNOWN
    peaks: list[tuple[float, str]] = []
    if peak := stated.get(kind):
        name = f"the stated peak of {peak.value:,g} {peak.unit.name if peak.unit else ''}"
        peaks.append((peak.interval.high, name))
    # An H100 PCIe is another GPU, but of the same family.
    models = (
        (find_gpu(name) for name in (gpu, *re.split("[ -]", gpu)) if name != "NVIDIA")
        if gpu
        else ()
    )
    if kind is Kind.BANDWIDTH and (model := next(filter(None, models), None)):
        most = model.family.bytes_per_second
        name = f"{like(most, number)}, the peak of the {short_name(model.product)}'s family"
        peaks.append((most, name))
    for most, name in peaks:
        if number.interval.low > most:
            return Verdict(Support.CONTRADICTED, f"it exceeds {name}")
    return Verdict(
        Support.NOT_TRACED, f"{_NO_FILE}. It is under {peaks[0][1]}" if peaks else _NO_FILE
    )
