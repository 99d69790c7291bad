"""What the analyzers found in one source, and under which rules."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

_Result = TypeVar("_Result")


class Analyzer(StrEnum):
    TECHNIQUES = "techniques"
    LICENSES = "licenses"
    #: Sketches and citations.
    PROVENANCE = "provenance"
    UPSTREAMS = "upstreams"
    #: The index that searches use.
    WORDS = "words"


@dataclass(frozen=True)
class Analysis(Generic[_Result]):
    rules_version: int
    findings: tuple[_Result, ...] = ()
    #: Why some or all of the source could not be read. None means that the findings are complete.
    problem: str | None = None
