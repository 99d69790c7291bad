"""Where a source came from: other submissions, upstream projects, and what it cites."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from mirror.values.licenses import NOASSERTION, LicenseStatement

#: The first and the last line, counted from 1.
Span = tuple[int, int]

#: Text that this many authors have is a template or an idiom, so no author is credited with it.
MANY_AUTHORS = 5
EVERY_AUTHOR = -1


class OriginKind(StrEnum):
    #: An earlier submission with the same text, whatever its line endings.
    IDENTICAL = "identical"
    DERIVED = "derived"
    UPSTREAM = "upstream"
    #: A link or a credit in the source's comments. It is the author's word, and imposes no licence.
    CITED = "cited"


@dataclass(frozen=True)
class Upstream:
    """A project, as it stood at one commit."""

    name: str
    #: Where others can get it, without credentials. None for a folder with no remote.
    url: str | None
    #: None for a folder that git does not track.
    commit: str | None
    files: int
    #: Code files left out, because they are too large or the copy lacks them.
    unread: int = 0
    #: What could not be read in its history, or is not relied on.
    note: str | None = None


@dataclass(frozen=True)
class UpstreamFile:
    #: The `Upstream`'s name and URL, and the commit that this version of the file is from.
    project: str
    url: str | None
    commit: str | None
    path: str
    digest: str
    #: An SPDX expression, or NOASSERTION.
    license: str
    #: The project's file that `license` was read from, where this file states none.
    license_file: str | None
    #: Each copyright line, as written.
    copyrights: tuple[str, ...]
    #: The file's licence header without comment marks, else the text of `license_file`, else "".
    notice: str
    #: Whether it is from before the upstream's commit, when the file had other terms.
    is_earlier: bool = False


@dataclass(frozen=True)
class Origin:
    kind: OriginKind
    #: A submission's id, `project:path` for an upstream file, or the link or words cited.
    target: str
    #: In this source. Empty where the target was taken down.
    lines: tuple[Span, ...]
    #: In the target, one for each of `lines`. For a citation, any that its link names.
    target_lines: tuple[Span, ...] = ()
    #: The share of this source's code that matches, from 0 to 1. None for a citation.
    share: float | None = None
    #: The target's licence, or NOASSERTION. None for a citation and for the author's own work.
    license: str | None = None
    #: Whether the target has a copyright or licence notice that this source lacks.
    notice_missing: bool = False
    #: Of a submission: its author's name, and whether that is this one's author, if known.
    author: str | None = None
    same_author: bool | None = None
    #: The target's copyright lines, as written.
    copyrights: tuple[str, ...] = ()
    #: The file that it matches, or that its link points to.
    upstream: UpstreamFile | None = None
    #: For a citation, the line that cites. For a match, any reason to doubt it.
    note: str | None = None
    #: By when the upstream had the matched code, if its history says.
    first_date: datetime | None = None
    #: A clause that says why the target's own licence is unsettled, which a copy inherits.
    license_doubt: str | None = None
    #: Whether the target is GPU MODE's starter code, or so common that it is taken for such.
    is_starter: bool = False


@dataclass(frozen=True)
class Citation:
    target: str
    line: int
    #: The line as written, clipped.
    text: str


@dataclass(frozen=True)
class Fragment:
    """A stretch of a source that matches a stretch of another."""

    lines: Span
    target_lines: Span
    #: Its share of the source's code.
    share: float


def share_of(fragments: Iterable[Fragment]) -> float:
    return round(min(sum(fragment.share for fragment in fragments), 1), 3)


@dataclass(frozen=True)
class Sketch:
    """A sample of a source's runs of tokens, by which similar sources are found."""

    #: The same for sources that differ only in line endings or a byte order mark.
    text_hash: int
    line_count: int
    hashes: tuple[int, ...]


@dataclass(frozen=True)
class Rights:
    """What a submission's own evidence says, which is what it passes on to a copy."""

    license: str = NOASSERTION
    #: Whether that licence is stated in the source, so that a copy has to keep the notice.
    is_stated: bool = False
    #: The copyright lines in the source, and those of its repository or curation.
    copyrights: tuple[str, ...] = ()
    other_copyrights: tuple[str, ...] = ()
    #: Licences that bind its author's revisions too. NOASSERTION is one that cannot be named.
    imposed: tuple[str, ...] = ()
    #: Whether anything says that a copy may not be freely used.
    is_restricted: bool = False
    is_starter: bool = False
    #: Where it was published under `license`, if a repository's licence covers it.
    repository: str | None = None


@dataclass(frozen=True)
class KeptRights:
    """What a tombstone keeps, so that a takedown frees none of the source's copies."""

    rights: Rights = Rights()
    #: The hashes that its author had first, though many others have them too.
    common_hashes: frozenset[int] = frozenset()
    #: The submissions that were traced to it.
    children: frozenset[str] = frozenset()
    #: Whether it is not yet known which hashes its author had first, since sources await analysis.
    is_provisional: bool = False


@dataclass(frozen=True)
class Remains:
    """What lets copies of a source be found after its takedown. It holds none of the text."""

    digest: str
    #: The earliest submission that had it.
    submission_id: str
    sketch: Sketch
    #: The hashes that its author had first, and that few others have.
    first_written: frozenset[int]
    kept: KeptRights = KeptRights()


@dataclass(frozen=True)
class UpstreamMatch:
    """A `Fragment` of an upstream file, as the store keeps it."""

    file_id: int
    line: int
    end_line: int
    target_line: int
    target_end_line: int
    share: float
    #: The times between which the project got these lines, in seconds since 1970.
    not_before: int
    not_after: int
    #: Whether it is too short or too edited to count without a link in the source.
    needs_citation: bool


class ProjectFile(NamedTuple):
    """An upstream file, as it is read from its project."""

    path: str
    #: None if it is too large or cannot be read.
    content: bytes | None
    #: None for a file of the upstream's own commit.
    revision: str | None = None
    line_dates: bytes | None = None


class StoredFile(NamedTuple):
    id: int
    path: str
    revision: str | None
    digest: str


class IndexedFile(NamedTuple):
    """An upstream file, as the workers get it."""

    id: int
    path: str
    revision: str | None
    license: str
    license_file: str | None
    fingerprints: bytes
    line_dates: bytes | None
    #: Its content, compressed with zlib.
    compressed: bytes


class IndexedProject(NamedTuple):
    name: str
    url: str | None
    files: list[IndexedFile]


class Holder(NamedTuple):
    """A submission that contains an indexed hash. Earlier ones sort first, undated ones last."""

    is_undated: bool
    submitted: str
    number: int
    id: str
    #: The same for all of an author's submissions. One with no author has a value of its own.
    author_digest: str


@dataclass(frozen=True)
class FileTerms:
    """An upstream file's licence and notices. `UpstreamFile` describes the fields."""

    license: str
    license_file: str | None
    copyrights: tuple[str, ...]
    notice: str
    #: For code that leaves its licence to the project: what it says of the licence file.
    pointers: tuple[LicenseStatement, ...] = ()
    #: For such code, the licences of the parts that it took from elsewhere.
    parts: tuple[str, ...] = ()
