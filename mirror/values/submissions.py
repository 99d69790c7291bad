"""A submission's facts, and the digests that name it."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from mirror.values.claims import Claim


@dataclass(frozen=True)
class Content:
    """Some bytes, named by `sha256:` and their SHA-256."""

    digest: str
    size: int

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(f"sha256:{hashlib.sha256(data).hexdigest()}", len(data))


@dataclass(frozen=True)
class Submission:
    """What is known of a submission. A fact that is None may arrive with a later row."""

    id: str
    origin: str
    board: str
    number: int | None
    #: The terms of the collection that this copy came in.
    terms: str | None = None
    #: The name to show. Two authors may share one.
    author: str | None = None
    #: What tells authors apart, within the origin and the export.
    author_key: str | None = None
    #: The export that `author_key` holds in, for formats that reshuffle their user ids.
    export: str | None = None
    submitted: datetime | None = None
    file_name: str | None = None
    #: The row's `license` cell, as written.
    declared_license: str | None = None
    #: None where no source is mirrored.
    source: Content | None = None
    #: The undecoded text that KernelIndex took for the source, where it did.
    base64_text: Content | None = None
    #: The content digest of the source that it had, where that was taken down.
    taken_down: str | None = None
    #: Whether only a catalog has told of it. Its author and time then yield to its own row's.
    is_second_hand: bool = False
    #: Which table of a benchmark report it is, from 1. None for a kernel.
    section: int | None = None
    #: What flags said of that report.
    given_gpu: str | None = None
    given_unit: str | None = None
    #: The licence status and conclusion in the export that brought its source, if one did.
    exported_status: str | None = None
    exported_license: str | None = None

    @property
    def has_kernel(self) -> bool:
        return self.source is not None and self.section is None

    @property
    def why_no_source(self) -> str:
        """Why there is no kernel to run or to compare."""
        if self.section and not self.taken_down:
            return "it is a benchmark report, which holds no kernel"
        return "its source was taken down" if self.taken_down else "no source is mirrored for it"


@dataclass(frozen=True)
class Revision:
    """KernelIndex's name for a submission on one GPU."""

    digest: str
    gpu: str | None
    #: Why this digest is only an alias, or None for the true one.
    alias_reason: str | None = None


@dataclass(frozen=True)
class Listing:
    """A catalog's record of a submission on one GPU."""

    #: Its revision digest.
    digest: str
    gpu: str | None
    #: What it gives for the source, which it does not hold.
    content: Content | None = None


@dataclass(frozen=True)
class Copy:
    """A place where a submission was found."""

    #: A repository, a folder or a dataset on the Hub.
    location: str
    path: str
    commit: str | None = None
    author: str | None = None
    date: datetime | None = None
    #: The repository's licence at that commit. It is never the submission's.
    terms: str | None = None


@dataclass
class Known:
    """All that the store has of a submission."""

    submission: Submission
    claims: list[Claim] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """A submission with what is new about it, as the store takes it."""

    submission: Submission
    #: The facts that these replace, if the submission was stored before.
    stored: Submission | None
    #: Each with its cohort.
    new_claims: tuple[tuple[Claim, int | None], ...]
    new_listings: tuple[Listing, ...]
    new_copies: tuple[Copy, ...]
    revisions: tuple[Revision, ...]
    #: The source's bytes, unless the submission had them already.
    code: bytes | None
    #: Whether `new_claims` are all that it has, even if they are none.
    replaces_claims: bool = False
