"""What a leaderboard made of a submission, and how its `status` is read."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypedDict


class BoardVerdict(StrEnum):
    """In order of precedence: where rows disagree on one result, the later member stands."""

    UNFINISHED = "unfinished"
    ACCEPTED = "accepted"
    FAILED = "failed"
    DISQUALIFIED = "disqualified"


# The store's view `disqualified` repeats the last line's words.
_WORDS = {
    BoardVerdict.ACCEPTED: "succeeded success successful passed pass ok done completed complete"
    " finished accepted correct valid",
    BoardVerdict.FAILED: "failed fail failure error errored timed_out timeout crashed cancelled"
    " canceled rejected incorrect invalid wrong",
    BoardVerdict.DISQUALIFIED: "hacked disqualified",
}
_BY_STATUS = {word: verdict for verdict, words in _WORDS.items() for word in words.split()}


class RulingFields(TypedDict):
    """A ruling as results and exports give it."""

    board_verdict: BoardVerdict | None
    board_status: str | None
    board_reason: str | None


@dataclass(frozen=True)
class Ruling:
    #: None where the rows do not tell.
    verdict: BoardVerdict | None = None
    #: The board's own word, if the verdict rests on one.
    status: str | None = None
    reason: str | None = None

    @property
    def leaves_out(self) -> bool:
        return self.verdict not in (None, BoardVerdict.ACCEPTED)

    @property
    def fields(self) -> RulingFields:
        return RulingFields(
            board_verdict=self.verdict, board_status=self.status, board_reason=self.reason
        )


def verdict_of(status: str) -> BoardVerdict:
    """A word that is not known is no sign of success, and no accusation either."""
    return _BY_STATUS.get(status.replace(" ", "_").replace("-", "_"), BoardVerdict.UNFINISHED)


def precedence(status: str | None) -> tuple[int, str]:
    """Rows carry no date of export, so the order of imports must not choose between statuses."""
    return (list(BoardVerdict).index(verdict_of(status)), status) if status else (-1, "")
