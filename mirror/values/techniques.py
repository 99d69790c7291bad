"""How a kernel works, as read from its source."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Technique:
    name: str
    value: int | str | None
    line: int
    #: The cited line, stripped and clipped.
    text: str


@dataclass(frozen=True)
class TechniqueReport:
    techniques: tuple[Technique, ...] = ()
    #: Why the source could not be read, or only in part. None means that the list is whole.
    problem: str | None = None
