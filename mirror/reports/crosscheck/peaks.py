"""Compares a rate with the peak that the report states, and with the known peak of its GPU."""

import re
from collections.abc import Iterator, Mapping

from mirror.reports.crosscheck.verdicts import Verdict, in_unit_of
from mirror.reports.parsing.numbers import Number
from mirror.reports.parsing.units import Kind
from mirror.values.benchmarks import Support
from mirror.values.gpus import Gpu, find_gpu, short_name

#: A cache, the requests that it serves, or several GPUs together may well beat the memory of one.
_NOT_DEVICE_MEMORY = re.compile(
    r"\b(?:l[12]|smem|shared|lds|cached?|req|requested|aggregate"
    r"|[2-9] ?x ?(?:gpus?|[a-z]+[0-9]+x?)|gpus)\b",
    re.IGNORECASE,
)


def check_rate(
    number: Number, about: str, stated: Mapping[Kind, Number], gpu: str | None
) -> Verdict:
    """`about` is the words around it: its title, header and label."""
    peaks = [] if _NOT_DEVICE_MEMORY.search(about) else list(_peaks(number, stated, gpu))
    for most, name in peaks:
        if number.interval.low > most:
            return Verdict(Support.CONTRADICTED, f"it exceeds {name}")
    under = f". It is under {peaks[0][1]}" if peaks else ""
    return Verdict(Support.NOT_TRACED, f"no file gives this rate{under}")


def _peaks(
    number: Number, stated: Mapping[Kind, Number], gpu: str | None
) -> Iterator[tuple[float, str]]:
    kind = number.unit.kind if number.unit else Kind.UNKNOWN
    if (peak := stated.get(kind)) and peak.unit:
        yield peak.interval.high, f"the stated peak of {peak.value:,g} {peak.unit.name}"
    if kind is Kind.BANDWIDTH and gpu and (model := _gpu_of_same_family(gpu)):
        most, name = model.family.bytes_per_second, short_name(model.product)
        yield most, f"{in_unit_of(most, number)}, the peak of the {name}'s family"


def _gpu_of_same_family(gpu: str) -> Gpu | None:
    """An H100 PCIe is another GPU than the H100, but of the same family."""
    names = (gpu, *re.split("[ -]", gpu))
    # KernelBot has a runner that is called just NVIDIA.
    return next(filter(None, (find_gpu(name) for name in names if name.upper() != "NVIDIA")), None)
