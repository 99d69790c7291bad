"""What every reader takes and hands on."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from mirror.identity.ids import Attribution
from mirror.output.text import short
from mirror.values.benchmarks import AttachedFile, Given
from mirror.values.boards import Board
from mirror.values.claims import Claim
from mirror.values.receipts import Receipt
from mirror.values.submissions import Copy, Listing, Submission


class BadRow(Exception):
    """A row that cannot be taken. The message is the cause, and the rows around it go on."""


#: What a format yields: each row with its line, or what is wrong there.
Rows = Iterator[tuple[int, dict[str, object] | BadRow]]


@dataclass(frozen=True)
class Settings:
    """What the user says about the inputs, and what the store knows that bears on them."""

    attribution: Attribution = field(default_factory=Attribution)
    #: The file's name for each of our columns that it calls something else.
    columns: Mapping[str, str] = field(default_factory=dict)
    #: The board of a submission that names none.
    board: str | None = None
    #: Names for board numbers. It grows as leaderboards are imported.
    board_names: dict[int, str] = field(default_factory=dict)
    given: Given = field(default_factory=Given)


@dataclass(frozen=True)
class Record:
    """One row, understood."""

    submission: Submission
    claims: tuple[Claim, ...] = ()
    code: bytes | None = None
    #: Whether the row's user id means something only within its own export.
    has_reshuffled_author: bool = False
    listing: Listing | None = None
    #: Whether we worked the listing's digest out again, and got the same.
    is_confirmed: bool = False
    copy: Copy | None = None
    #: Only a row of an export has several.
    more_listings: tuple[Listing, ...] = ()
    more_copies: tuple[Copy, ...] = ()
    #: Whether its report's GPU, unit and date come from this import, and replace what is stored.
    has_fresh_flags: bool = False
    #: A section of a report counts as the rows of its table, and may come with files.
    rows: int = 1
    attached: tuple[AttachedFile, ...] = ()


#: What an input yields: a file's name, a line in it (0 for all of it), and what was there.
Item = tuple[str, int, Record | Board | Receipt | BadRow]


class Input(Protocol):
    name: str
    #: In bytes, or 0 if it is not known beforehand.
    size: int

    @property
    def position(self) -> int:
        """How much of `size` has been read."""

    def read(self, settings: Settings) -> Iterator[Item]:
        """Raises MirrorError if the input as a whole cannot be read."""


def column_name(name: str) -> str:
    """The one spelling of `Submission ID`, `submission-id` and `submission_id`."""
    return re.sub(r"[\s-]+", "_", name.lstrip("\ufeff").strip().lower())


def quote(value: object, limit: int = 60) -> str:
    """A cell as it can stand in a message: escaped, and short."""
    return short(repr(value[: limit + 1] if isinstance(value, str | bytes) else value), limit)
