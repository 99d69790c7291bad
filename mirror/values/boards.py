"""A leaderboard, as KernelBot's dataset describes it."""

from dataclasses import dataclass
from datetime import datetime

#: The board of a file that names none.
UNKNOWN_BOARD = "unknown"
#: The board of every section of a benchmark report.
REPORT_BOARD = "report"


def is_board_name(name: str) -> bool:
    """A template has a placeholder in its place, such as `<EDIT HERE>` or `{board}`."""
    return bool(name) and not name.startswith(("<", "{", "[", "$", "%"))


@dataclass(frozen=True)
class Board:
    number: int
    name: str
    deadline: datetime | None = None
    description: str | None = None
    #: The names of the runners that it accepts submissions for.
    runners: tuple[str, ...] = ()
