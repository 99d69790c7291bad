"""What a catalog says of a submission's digests, and the leaderboards' own rows."""

import json
from collections.abc import Iterator

from mirror.db.connection import Tables, timestamp
from mirror.values.boards import Board
from mirror.values.submissions import Content

_WAITING = (
    "SELECT submission_id, content_digest, content_size, sources.digest, size FROM listings"
    " CROSS JOIN submissions ON submissions.id = submission_id CROSS JOIN sources"
    " WHERE source_id IS NULL AND taken_down IS NULL"
)


class Listings(Tables):
    def candidates(self) -> Iterator[tuple[str, Content, Content]]:
        """Each listing that lacks its source, with the sources that may match it.

        A legacy record's digest may be that of the base64 text. To find out, each source of the
        right size is encoded once.
        """
        rows = self._connection.query(
            f"{_WAITING} AND sources.digest = content_digest UNION {_WAITING}"
            " AND export IS NOT NULL AND content_size % 4 = 0 AND sources.id > searched"
            " AND size BETWEEN content_size / 4 * 3 - 2 AND content_size / 4 * 3"
        )
        for row in list(rows):
            listed = Content(row["content_digest"], row["content_size"])
            yield row["submission_id"], listed, Content(row["digest"], row["size"])

    def note_searched(self) -> None:
        with self._connection.transaction():
            self._connection.execute(
                "UPDATE listings SET searched = (SELECT ifnull(max(id), 0) FROM sources)"
            )


class Boards(Tables):
    def names(self) -> dict[int, str]:
        return self._connection.mapping("SELECT number, name FROM boards")

    def descriptions(self) -> dict[str, str | None]:
        return self._connection.mapping("SELECT name, description FROM boards")

    def add(self, board: Board) -> bool:
        """Whether it is new. A known board keeps its name, since ids are made of it."""
        if board.number in self.names():
            return False
        deadline = timestamp(board.deadline) if board.deadline else None
        row = vars(board) | {"deadline": deadline, "runners": json.dumps(board.runners)}
        with self._connection.transaction():
            self._connection.insert("boards", [row])
        return True
