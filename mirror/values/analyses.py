"""What the analyzers found in one source, and under which rules."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

Finding = TypeVar("Finding")


class Analyzer(StrEnum):
    TECHNIQUES = "techniques"
    LICENSES = "licenses"
    #: Sketches and citations.
    PROVENANCE = "provenance"
    UPSTREAMS = "upstreams"
    #: The index that searches use.
    WORDS = "words"


@dataclass(frozen=True)
class Analysis(Generic[Finding]):
    rules_version: int
    findings: tuple[Finding, ...] = ()
    #: Why the source could not be read, or only in part. None means that the findings are whole.
    problem: str | None = None
