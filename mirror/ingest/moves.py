"""Moves stored files to other boards: on a claim's word, or on the user's."""

from collections.abc import Iterable
from pathlib import Path

from mirror.db.store import Store
from mirror.identity.ids import revisions
from mirror.progress import OnProgress, on_wait
from mirror.ranking.update import update_rankings
from mirror.values.submissions import Submission, Update


def follow_claims(store: Store) -> None:
    """A file goes where its very bytes were submitted, which outweighs where the file lies."""
    moves = []
    for file, claimed in store.submissions.claimed_files():
        board = file.board if file.board in claimed or len(claimed) > 1 else min(claimed)
        if board in claimed:
            grounds = f"its digest, which {claimed[board]} has too"
            moves.append((file, file.moved(board, grounds)))
    _save(store, moves)


def give_board(home: Path, submission_id: str, board: str, progress: OnProgress) -> bool:
    """False if it has a number or a claim, which belong to the board that they were made on."""
    with Store.writing(home, on_wait(progress)) as store:
        known = store.submissions.known([submission_id])[submission_id]
        file = known.submission
        if file.number is not None or known.claims or known.listings:
            return False
        _save(store, [(file, file.moved(board))])
        store.sources.update_histories()
        update_rankings(store)
    return True


def _save(store: Store, moves: Iterable[tuple[Submission, Submission]]) -> None:
    updates = [Update(new, old, revisions(new, ())) for old, new in moves if new != old]
    store.submissions.begin_save(updates)
    store.submissions.flush()
