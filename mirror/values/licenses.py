"""What a source says about its licence, and what follows from that."""

from dataclasses import dataclass
from enum import StrEnum

NOASSERTION = "NOASSERTION"
KERNELBOT_TERMS = "LicenseRef-GPUMode-Reciprocity-1.0"


class LicenseStatus(StrEnum):
    CONCLUDED = "concluded"
    CURATED = "curated"
    RESTRICTED = "restricted"
    PARTIAL = "partial"
    REVIEW = "review"
    CONFLICT = "conflict"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class LicenseStatement:
    """One thing that a source says about its terms."""

    kind: str
    #: `file`, or `part` for a snippet or embedded source.
    scope: str
    #: The normalised SPDX expression, where the statement has one.
    expression: str | None
    line: int
    end_line: int
    #: The words as written, clipped.
    text: str


@dataclass(frozen=True)
class LicenseVerdict:
    declared: str
    detected: tuple[str, ...]
    concluded: str
    status: LicenseStatus
    reasons: tuple[str, ...]
    #: The terms of the collection that the copy came in. They are never the conclusion.
    dataset_terms: str
    #: The reasons in plain words, with the lines that they rest on.
    explanation: str
    statements: tuple[LicenseStatement, ...]
