"""Puts files on their boards. A file keeps the id that it was first stored under."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from mirror.audit.authorship import is_in_library
from mirror.db.store import Store
from mirror.readers.records import Record
from mirror.values.boards import UNKNOWN_BOARD, is_board_name
from mirror.values.submissions import Copy, Known, Submission

_NEVER = datetime.max.replace(tzinfo=UTC)


def without_twins(store: Store, records: Sequence[Record], board: str | None) -> list[Record]:
    """Readdress each file that is stored under another id. `board` is the one from `--board`."""
    boards = (UNKNOWN_BOARD, board)
    files = [one for one in records if one.submission.board in boards and _is_bare_file(one)]
    stored: dict[object, list[Known]] = {}
    for known in store.submissions.files({_digest(one.submission) for one in files}):
        if not (known.claims or known.listings):
            stored.setdefault(_file_key(known.submission), []).append(known)
    readdressed = {
        id(record): _readdressed(record, same)
        for record in (files if stored else ())
        if (same := stored.get(_file_key(record.submission)))
    }
    return [readdressed.get(id(record), record) for record in records]


def placed(
    merged: Submission,
    known: Submission | None,
    record: Record,
    copies: Collection[Copy] | None,
    *,
    has_claims: bool,
) -> Submission:
    """The file `merged`, on the board that this record implies. `copies` is None if unchanged."""
    new = record.submission
    if known and (known.first_board or record.is_exported):
        merged = _on_board_of(merged, known)
    # A time is ranked on the board that it was imported for, and never on a guess.
    if has_claims and merged.board_inferred_from:
        return merged.moved(merged.id_board)
    if has_claims or (record.is_exported and known is None):
        return merged
    if record.given_board:
        return merged.moved(record.given_board)
    if is_open(merged) and copies is not None and any(copy.board for copy in copies):
        merged = merged.moved(*_inferred(copies))
    if record.is_exported and merged.board == UNKNOWN_BOARD:
        return _on_board_of(merged, new)
    return merged.moved(UNKNOWN_BOARD) if not is_board_name(merged.board) else merged


def is_open(submission: Submission) -> bool:
    """Whether neither the file nor the user has named its board."""
    board = submission.board
    return (
        bool(submission.board_inferred_from) or board == UNKNOWN_BOARD or not is_board_name(board)
    )


def _inferred(copies: Iterable[Copy]) -> tuple[str, str | None]:
    """People start on a new board from a copy of their last kernel, so the first place counts."""
    hinted = [
        (copy.date or _NEVER, copy.board, copy.board_grounds) for copy in copies if copy.board
    ]
    first = min(date for date, _, _ in hinted)
    earliest = {(board, grounds or "a copy") for date, board, grounds in hinted if date == first}
    return min(earliest) if len(dict(earliest)) == 1 else (UNKNOWN_BOARD, None)


def _on_board_of(submission: Submission, other: Submission) -> Submission:
    names = ("board", "first_board", "board_inferred_from")
    return replace(submission, **{name: getattr(other, name) for name in names})


def _readdressed(record: Record, stored: Sequence[Known]) -> Record:
    new = record.submission
    given = None if new.board == UNKNOWN_BOARD else new.board
    boards = {given} if given else {copy.board for copy in record.copies}
    places = {(copy.location, copy.path) for copy in record.copies}
    candidates = (
        *(known for known in stored if known.submission.id == new.id),
        *(known for known in stored if known.submission.board in boards),
        *(known for known in stored if is_open(known.submission)),
        # It was imported from the same place before, with --board.
        *(
            known
            for known in (() if given else stored)
            if any((copy.location, copy.path) in places for copy in known.copies)
            if not is_in_library(known.submission)
        ),
    )
    if not candidates:
        return record
    old = candidates[0].submission
    return replace(
        record, submission=replace(new, id=old.id, board=old.id_board), given_board=given
    )


def _is_bare_file(record: Record) -> bool:
    submission = record.submission
    is_file = submission.number is None and submission.has_kernel
    return is_file and not (record.claims or record.listings or record.is_exported)


def _file_key(submission: Submission) -> tuple[str, str]:
    return submission.origin, _digest(submission)


def _digest(submission: Submission) -> str:
    return submission.source.digest if submission.source else submission.taken_down or ""
