"""What every reader hands on."""

from dataclasses import dataclass

from mirror.values.claims import Claim
from mirror.values.submissions import Submission


class BadRow(Exception):
    """A row that cannot be taken. The message is the cause, and the rows around it go on."""


@dataclass(frozen=True)
class Record:
    """One row, understood."""

    line: int
    submission: Submission
    claims: tuple[Claim, ...]
    code: bytes | None
    #: Whether the row's user id means something only within its own export.
    has_reshuffled_author: bool = False


@dataclass(frozen=True)
class Rejection:
    file: str
    line: int
    reason: str


def quote(value: object, limit: int = 60) -> str:
    """A cell as it can stand in a message: escaped, and short."""
    text = repr(value[: limit + 1] if isinstance(value, str) else value)
    return text if len(text) <= limit else f"{text[:limit]}…"
