"""A section of a benchmark report, with the verdict on each number that it prints."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from mirror.values.submissions import Content


class Support(StrEnum):
    #: The number matches a profiler file that the report cites.
    TRACED = "traced"
    #: The number can be calculated from other numbers in the same file.
    CONFIRMED = "confirmed"
    NOT_TRACED = "not traced"
    CONTRADICTED = "contradicted"


@dataclass(frozen=True)
class Figure:
    column: str
    printed: str
    status: Support
    reason: str


@dataclass(frozen=True)
class BenchmarkRow:
    #: As printed.
    label: str
    #: Only the dimensions that the report names, in lower case.
    shape: Mapping[str, int]
    #: The baseline's time over the kernel's, so higher is better.
    ratio: float | None
    file: str
    line: int
    figures: tuple[Figure, ...]
    #: The kernel's number, in `unit`, and as a time where it is known to be one.
    value: float | None = None
    unit: str | None = None
    seconds: float | None = None
    #: What is wrong with the row's citation.
    problem: str | None = None
    #: The digest of `file`, if that is a profiler file which the report cites.
    file_digest: str | None = None

    @property
    def is_contradicted(self) -> bool:
        return any(figure.status is Support.CONTRADICTED for figure in self.figures)


@dataclass(frozen=True)
class Attachment:
    name: str
    digest: str
    #: Counts up with each import that attaches files, so that a newer copy wins.
    batch: int


@dataclass(frozen=True)
class AttachedFile:
    name: str
    content: bytes
    #: As in `Attachment`. Zero for one that is not attached to a stored report.
    batch: int = 0

    @property
    def attachment(self) -> Attachment:
        return Attachment(self.name, Content.of(self.content).digest, self.batch)


@dataclass(frozen=True)
class Given:
    """What the user says about a report, with --gpu, --unit, --date and --attach."""

    gpu: str | None = None
    unit: str | None = None
    date: datetime | None = None
    attach: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Benchmark:
    toolchain: str | None
    gpu: str | None
    rows: tuple[BenchmarkRow, ...]
    title: str | None
    #: The report's name and content digest, and the line of this section's first row.
    file: str
    digest: str
    line: int
    #: The headers of the kernel's column and of the baseline's, where they can be told.
    kernel: str | None
    baseline: str | None
    #: None where the kernel's numbers may be times or rates.
    lower_is_better: bool | None
    #: The geometric mean of the rows' ratios, how many rows have one, and how many are above 1.
    mean_ratio: float | None
    compared: int
    ahead: int
    #: The report's prose about kernels, and the rows of the profiler files that it cites.
    supporting: tuple[BenchmarkRow, ...]
    attachments: tuple[Attachment, ...]
    #: How many of the numbers in `rows` and `supporting` have each status.
    counts: Mapping[str, int]
    #: What is unknown, and why.
    notes: tuple[str, ...]
    #: The one of those notes which says that the given unit does not fit the table.
    unit_doubt: str | None = None


@dataclass(frozen=True)
class ShapeChange:
    label: str
    #: The kernel's numbers, as each report prints them.
    old_value: float | None
    new_value: float | None
    old_ratio: float | None
    new_ratio: float | None
    #: How many times as fast the new one is, on the comparison's basis.
    speedup: float | None


@dataclass(frozen=True)
class BenchmarkChange:
    #: `times`, `rates` or `ratios`. None where nothing can be compared.
    basis: str | None
    shapes: tuple[ShapeChange, ...]
    #: The geometric mean of the shapes' speed-ups, how many have one, and how many are above 1.
    speedup: float | None
    compared: int
    faster: int
