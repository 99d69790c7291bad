"""People's conclusions on licences. They are only ever added."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from mirror.db.connection import Tables, timestamp
from mirror.values.curation import Curation


class Curations(Tables):
    def of(self, submission_id: str, digest: str) -> list[Curation]:
        """Oldest first."""
        rows = self._connection.query(
            "SELECT submission_id AS id, digest, license, reviewer, date, grounds, evidence,"
            " copyright FROM curations WHERE digest = ? AND submission_id = ?"
            " ORDER BY curations.id",
            digest,
            submission_id,
        )
        return [msgspec.convert(row, Curation) for row in rows]

    @contextmanager
    def together(self) -> Iterator[None]:
        """The curations that are added inside are all kept, or none is."""
        with self._connection.transaction():
            # This changes nothing, but takes the write lock before anything is read.
            self._connection.execute("DELETE FROM curations WHERE 0")
            yield

    def add(self, curation: Curation) -> None:
        row = vars(curation) | {"date": timestamp(curation.date)}
        del row["stale"]
        row["submission_id"] = row.pop("id")
        with self._connection.transaction():
            self._connection.insert("curations", [row])
