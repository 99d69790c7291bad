"""What a source says about its licence, and what follows from that."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from mirror.values.submissions import Copy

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
    #: Other legal wording, which no rule understands.
    UNRECOGNISED = "unrecognised"
    #: Everyday words, such as "Do not reuse", that may be about the licence or about a buffer.
    CAVEAT = "caveat"
    #: Content that could not be inspected, such as an encoded payload.
    OPAQUE = "opaque"
    COPYRIGHT = "copyright"
    MENTION = "mention"
    #: Says that a licence does not apply.
    DENIAL = "denial"
    #: Says that the terms are in the project's licence file.
    POINTER = "pointer"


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


def grants_in(statements: Iterable[LicenseStatement]) -> list[tuple[str, LicenseStatement]]:
    """The statements that grant a licence, each after its SPDX expression."""
    kinds = (StatementKind.TAG, StatementKind.NOTICE)
    granting = (statement for statement in statements if statement.kind in kinds)
    return [(statement.expression, statement) for statement in granting if statement.expression]


def copyright_lines(statements: Iterable[LicenseStatement]) -> tuple[str, ...]:
    notices = (statement for statement in statements if statement.kind == StatementKind.COPYRIGHT)
    return tuple(dict.fromkeys(notice.text for notice in notices))


@dataclass(frozen=True)
class LicenseVerdict:
    declared: str
    detected: tuple[str, ...]
    concluded: str
    status: LicenseStatus
    reasons: tuple[str, ...]
    #: The terms of the dataset that this copy came in. They are never the concluded licence.
    dataset_terms: str
    #: The reasons in plain words, with the lines that they rest on.
    explanation: str
    statements: tuple[LicenseStatement, ...]
    #: The copy whose repository's licence covers the source, or may do.
    repository: Copy | None = None
    #: That licence, if a person has to confirm it.
    candidate: str | None = None
    #: The author, project or repository that the deciding reason is about, if it is about one.
    concerns: str | None = None


class Decision(StrEnum):
    """A policy's decision on a submission, from best to worst."""

    ALLOWED = "allowed"
    REVIEW = "review"
    DENIED = "denied"

    @property
    def severity(self) -> int:
        return list(Decision).index(self)
