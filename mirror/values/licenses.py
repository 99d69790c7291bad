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


class StatementKind(StrEnum):
    TAG = "tag"
    #: A standard licence text, a standard notice or a one-line grant.
    NOTICE = "notice"
    INVALID_TAG = "invalid-tag"
    #: Words that limit who may use the source, or what for.
    RESTRICTION = "restriction"
    #: Other legal wording, which no rule reads.
    UNRECOGNISED = "unrecognised"
    #: Everyday words, such as "Do not reuse", that may be a limit on a licence or on a buffer.
    CAVEAT = "caveat"
    #: Content that could not be inspected, such as an encoded payload.
    OPAQUE = "opaque"
    COPYRIGHT = "copyright"
    MENTION = "mention"
    #: Says that a licence does not apply.
    DENIAL = "denial"


class StatementScope(StrEnum):
    FILE = "file"
    #: A snippet, embedded source or borrowed code.
    PART = "part"


@dataclass(frozen=True)
class LicenseStatement:
    """One thing that a source says about its terms."""

    #: A `StatementKind`, or its value when read back from the store.
    kind: str
    #: A `StatementScope`, or its value.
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


class Decision(StrEnum):
    """A policy's decision on a submission, from best to worst."""

    ALLOWED = "allowed"
    REVIEW = "review"
    DENIED = "denied"

    @property
    def severity(self) -> int:
        return list(Decision).index(self)
