"""What a report's prose says of its GPU, date, toolchain, unit and peak, where it is clear."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from mirror.readers.cells.times import parse_time
from mirror.reports.parsing.numbers import DIGITS, UNIT, Number, read_number
from mirror.reports.parsing.tables import Line
from mirror.reports.parsing.units import Kind, Unit, find_unit
from mirror.values.gpus import find_gpu

QUANTITY = re.compile(rf"(?<![\w.,~≈<>-])(?:{DIGITS}) ?(?:{UNIT})(?!\w)")

_GPU = re.compile(
    r"\b(?P<model>(?:RTX|GTX|RX)[ -]?(?:PRO )?A?[0-9]{3,4}(?: ?(?:Ti|Super|XTX|XT|Ada))?"
    r"|MI[0-9]{2,3}[XA]?|G?[HB][1-38]00|GB10|H20|[AVP]100|A800|A10G?|A[34]0|A[4-6]000|L40S?|L[24]0?|T4"
    r"|[34-5]0[6-9]0|Apple M[1-9]|TPU|Jetson|Gaudi|Ascend)"
    r"(?:[ -](?:PCIe|NVL|SXM[2-6]?|Laptop|[0-9]{2,3} ?GB)){0,2}\b(?<!\bL2)"
)
_ON_HARDWARE = re.compile(
    r"\b(?:hardware|gpu|device|accelerator)\W{0,3}[:|=]"
    r"|\b(?:measured|measurements?|taken|ran|run|tested|benchmark(?:s|ed)?|results|profiled)\b",
    re.IGNORECASE,
)
_NOT_MEASURED = re.compile(
    r"\b(?:not|no|expected|estimated?|projected|targets?|should|will|requires?|recommended"
    r"|to run)\b",
    re.IGNORECASE,
)
_AFTER_VERSUS = re.compile(
    r"\b(?:than|compared (?:with|to)|vs\.?|versus|against)(?: (?!on\b)\w+){0,2} \Z", re.IGNORECASE
)
_BEFORE_SEVERAL = re.compile(
    r"(?<![\w.])(?:[2-9]|[1-9][0-9]) ?[x\N{MULTIPLICATION SIGN}] ?(?:NVIDIA |AMD )?(?:Instinct )?\Z"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"\b(?:20[0-9]{{2}}-[0-9]{{2}}-[0-9]{{2}}|{_MONTH} [0-9]{{1,2}},? 20[0-9]{{2}}"
    rf"|[0-9]{{1,2}} {_MONTH} 20[0-9]{{2}})(?![0-9])"
)
_DATED = re.compile(r"^\W{0,4}(?:run |test )?date\b|\b(?:measured|taken|run on)\b", re.IGNORECASE)
_VERSION = re.compile(
    r"\b(ROCm|CUDA|Triton|PyTorch|torch)(?: version)?"
    r"[ :|=]{1,4}v?([0-9]{1,2}(?:\.[0-9]{1,3}){1,2})",
    re.IGNORECASE,
)
_IN_UNIT = re.compile(
    rf"\b(?:times?|timings|latenc(?:y|ies)|numbers|values|results|units?)(?: are| is)?"
    rf"(?: in |: | \()({UNIT})(?!\w)",
    re.IGNORECASE,
)
_PEAK = re.compile(r"\b(?:theoretical|peak)\b", re.IGNORECASE)
_OTHER_PEAK = re.compile(
    r"%|\b(?:achiev|measur|reach|sustain|observ|hit|our\b|pcie|nvlink|l[12]\b|shared|cpu|host|link)",
    re.IGNORECASE,
)
_PRECISION = re.compile(r"\b(?:fp|bf|tf|int|float)(?:4|8|16|32|64)\b", re.IGNORECASE)


def gpu_models(texts: Iterable[str]) -> set[str]:
    """`8x A100` counts as two, since neither the name nor the peak of one GPU holds for it."""
    named = [found for text in texts for found in _GPU.finditer(text) if _is_name(found)]
    several = {f"{_model(found)}s" for found in named if _BEFORE_SEVERAL.search(_before(found))}
    return {*map(_model, named), *several}


def stated_gpu(lines: Sequence[Line]) -> str | None:
    """The GPU that was measured on, in lines that name one model. A passing mention is ignored."""
    named = [
        found[0]
        for line in lines
        if line.is_heading or _is_title(line) or _ON_HARDWARE.search(line.text.plain)
        if not _NOT_MEASURED.search(line.text.plain)
        for found in _GPU.finditer(line.text.plain)
        if _is_name(found) and not _AFTER_VERSUS.search(_before(found))
    ]
    if not named:
        return None
    name = max(named, key=len)
    gpu = find_gpu(name) or find_gpu(f"AMD Instinct {name}")
    return gpu.product if gpu else name


def stated_date(lines: Iterable[Line]) -> datetime | None:
    dates = set()
    for text in (line.text.plain for line in lines):
        for found in _DATE.findall(text) if _DATED.search(text) else ():
            with suppress(ValueError):
                dates.add(parse_time(found))
    return dates.pop() if len(dates) == 1 else None


def stated_toolchain(texts: Iterable[str]) -> str | None:
    versions: dict[str, dict[str, str]] = {}
    for text in texts:
        if not _NOT_MEASURED.search(text):
            for tool, version in _VERSION.findall(text):
                versions.setdefault(tool.lower(), {}).setdefault(version, f"{tool} {version}")
    if any(len(found) > 1 for found in versions.values()):
        return None
    return ", ".join(name for found in versions.values() for name in found.values()) or None


def stated_unit(text: str) -> Unit | None:
    units = {find_unit(word) for word in _IN_UNIT.findall(text)} - {None}
    unit = units.pop() if len(units) == 1 else None
    return unit if unit and unit.kind in (Kind.TIME, Kind.BANDWIDTH, Kind.FLOPS) else None


def stated_peaks(texts: Sequence[str], decimal_comma: bool) -> dict[Kind, Number]:
    """The highest peak of each kind. FLOPS count only if the text names at most one precision."""
    precisions = {name.lower() for text in texts for name in _PRECISION.findall(text)}
    kinds = (Kind.BANDWIDTH,) if len(precisions) > 1 else (Kind.BANDWIDTH, Kind.FLOPS)
    numbers = sorted(_peaks(texts, decimal_comma), key=lambda number: number.amount)
    return {peak.unit.kind: peak for peak in numbers if peak.unit and peak.unit.kind in kinds}


def _peaks(texts: Iterable[str], decimal_comma: bool) -> Iterator[Number]:
    for text in texts:
        if _PEAK.search(text) and not _OTHER_PEAK.search(text):
            numbers = (read_number(quantity, decimal_comma) for quantity in QUANTITY.findall(text))
            yield from filter(None, numbers)


def _is_title(line: Line) -> bool:
    return line.number == 1 and not line.text.plain.endswith(".")


def _is_name(found: re.Match[str]) -> bool:
    """A bare 4090 is a GPU only in `on a 4090`."""
    return not found["model"].isdigit() or _before(found).endswith((" a ", " on ", " my "))


def _before(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 50, 0) : found.start()]


def _model(found: re.Match[str]) -> str:
    return re.sub(r"RTX|[ -]", "", found["model"]).upper()
