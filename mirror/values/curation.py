"""What people decide about a source: its licence, or that it must be taken down."""

from dataclasses import dataclass
from datetime import datetime

#: The reason for leaving out a submission whose evidence speaks against a conclusion.
OTHER_TERMS = "OTHER_TERMS"


@dataclass(frozen=True)
class Conclusion:
    """What a reviewer says, once it is checked. `Curation` describes the fields."""

    license: str
    reviewer: str
    grounds: str
    copyright: str | None = None


@dataclass(frozen=True)
class Curation:
    """A person's conclusion on one submission's licence. Identical copies do not inherit it."""

    id: str
    #: The content digest of the source that was reviewed.
    digest: str
    #: An SPDX expression. NOASSERTION withdraws an earlier conclusion.
    license: str
    reviewer: str
    date: datetime
    grounds: str
    #: A digest of the evidence as the reviewer saw it.
    evidence: str
    #: Whether the evidence has changed since. It is worked out on each read.
    stale: bool = False
    #: The copyright notices that the reviewer gave, one to a line.
    copyright: str | None = None


@dataclass(frozen=True)
class Tombstone:
    """All that is kept of a source that was taken down."""

    digest: str
    date: datetime
    reason: str | None
