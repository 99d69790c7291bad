"""A submission's facts, and the digests that name it."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from mirror.values.claims import Claim

#: The longest `Copy.copyright`, so that every export can be imported.
MAX_COPYRIGHT_LENGTH = 50_000
#: How the `author_key` of a library's file starts. The whole project is its author.
LIBRARY_AUTHOR = "project:"


@dataclass(frozen=True)
class Content:
    """The size and digest of some bytes. The digest is `sha256:` and their SHA-256 in hex."""

    digest: str
    size: int

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(f"sha256:{hashlib.sha256(data).hexdigest()}", len(data))


@dataclass(frozen=True)
class Submission:
    """What is known of a submission. A field that has its default may be filled by a later row.

    A new field needs a default, and a column of the same name in the store and in exports.
    """

    id: str
    origin: str
    board: str
    number: int | None
    #: The licence terms of the dataset or repository that it came from.
    terms: str | None = None
    #: The display name. Two authors may have the same one.
    author: str | None = None
    #: Identifies the author, within one origin and one `export`.
    author_key: str | None = None
    #: Which KernelBot export `author_key` is valid in. Each legacy export renumbers its users.
    export: str | None = None
    submitted: datetime | None = None
    file_name: str | None = None
    #: The row's `license` cell, as written.
    declared_license: str | None = None
    #: None if the source is not mirrored.
    source: Content | None = None
    #: The base64 text of the source, if KernelIndex hashed that text in place of the source.
    base64_text: Content | None = None
    #: The content digest of its former source, if that was taken down.
    taken_down: str | None = None
    #: Whether it is known only from a catalog. Its own row then overrides the author and time.
    is_second_hand: bool = False
    #: Which table of a benchmark report it is, from 1. None for a kernel.
    section: int | None = None
    #: The values of `--gpu` and `--unit` for that report.
    given_gpu: str | None = None
    given_unit: str | None = None
    #: If its source came from `mirror export`: the licence status and conclusion in that export.
    exported_status: str | None = None
    exported_license: str | None = None
    #: The board that a file was first stored on, if it has moved since.
    first_board: str | None = None
    #: What `board` was inferred from, such as "the folder 'trimul'". None if someone named it.
    board_inferred_from: str | None = None
    #: The source of the problem that it came with. `Store.reference` gives the whole problem.
    reference: Content | None = None
    #: That problem's name for people, its `Dialect`, and the `files_digest` of its tensor files.
    problem: str | None = None
    dialect: str | None = None
    reference_files: str | None = None

    @property
    def id_board(self) -> str:
        """The board in its id and its revision digests, which never change."""
        return self.first_board if self.first_board and self.number is None else self.board

    def moved(self, board: str, inferred_from: str | None = None) -> Self:
        first = None if board == self.id_board else self.id_board
        return replace(self, board=board, first_board=first, board_inferred_from=inferred_from)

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
    #: Why this digest is only an alias, or None for the canonical digest.
    alias_reason: str | None = None


@dataclass(frozen=True)
class Listing:
    """A catalog's record of a submission on one GPU."""

    #: Its revision digest.
    digest: str
    gpu: str | None
    #: The digest and size that the catalog gives for the source. It does not hold the source.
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
    #: The repository's licence at that commit.
    terms: str | None = None
    #: The licence that covers this path, at a commit that has these bytes there. NOASSERTION
    #: stands for a licence file that is not understood.
    license: str | None = None
    #: The path of the file that `license` was read from. None if a dataset's row named it.
    license_file: str | None = None
    #: That file's copyright notices, one to a line.
    copyright: str | None = None
    #: A clause that says why `license` may not be this file's, as for a fork or a vendored folder.
    license_doubt: str | None = None
    #: The board that this place suggests for a file that names none, and what suggests it.
    board: str | None = None
    board_grounds: str | None = None

    @property
    def told_location(self) -> str:
        """For a sentence that may be passed on, as in a notice. A local path is private."""
        is_local = self.location.startswith(("/", "~", "file:"))
        return "a local folder" if is_local else self.location


@dataclass
class Known:
    """A stored submission, with its claims, listings and copies."""

    submission: Submission
    claims: list[Claim] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)


@dataclass(frozen=True)
class Update:
    """What the store has to write for one new or changed submission."""

    submission: Submission
    #: The version that `submission` replaces, if one was stored.
    stored: Submission | None
    revisions: tuple[Revision, ...]
    #: Each claim with the id of the cohort that it is ranked in.
    new_claims: tuple[tuple[Claim, int | None], ...] = ()
    #: Likewise all the stored claims, in order. Only a GPU, profile, status or cohort changes.
    stored_claims: tuple[tuple[Claim, int | None], ...] = ()
    new_listings: tuple[Listing, ...] = ()
    #: Each replaces any stored copy with its location, path and commit.
    new_copies: tuple[Copy, ...] = ()
    #: The source's bytes, unless the submission had them already.
    code: bytes | None = None
    #: Whether the stored claims are deleted before `new_claims` are added.
    replaces_claims: bool = False
