"""Sketches (each source's fingerprint hashes), and an index from a hash to the authors who have it.

For a hash, the index holds only each author's first submission with it. Revisions share nearly
all their hashes, so it grows with the text that was written and not with the number of rows.
A solution is not listed for the text that it repeats from its problem, which it did not write.
"""

import json
import struct
from collections.abc import Iterable, Iterator, Sequence

from mirror.db.connection import SOURCE_ID, Connection, Row, Tables
from mirror.values.provenance import Holder, Sketch

_HOLDER = (
    "submitted IS NULL AS is_undated, ifnull(submitted, '') AS submitted,"
    " ifnull(number, 0) AS number, submissions.id AS id, submissions.author_digest"
)
_HOLDER_ORDER = "ORDER BY 1, 2, 3, 4"
_WITH_SKETCH = "FROM submissions JOIN sketches USING (source_id)"
_SKETCHED = f"SELECT {_HOLDER}, sketches.* {_WITH_SKETCH}"
_OF_PROBLEM = (
    "SELECT submissions.id, text_hash, hashes FROM submissions"
    " JOIN sources ON digest = reference_digest JOIN sketches ON sketches.source_id = sources.id"
)
_AUTHORS_AT_ONCE = 50
_MOST_REMEMBERED = 10_000


class Lineage(Tables):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._version: Row | None = None
        self._common: dict[tuple[int, int], tuple[Holder, ...]] = {}

    def sketch(self, submission_id: str) -> tuple[Holder, Sketch] | None:
        row = self._connection.first(f"{_SKETCHED} WHERE submissions.id = ?", submission_id)
        return (_holder(row), _sketch(row)) if row else None

    def problem_hashes(self, submission_id: str) -> frozenset[int]:
        """Those of the problem that it came with, and the hash of that whole text."""
        row = self._connection.first(f"{_OF_PROBLEM} WHERE submissions.id = ?", submission_id)
        return _all_hashes(row) if row else frozenset()

    def holder(self, submission_id: str) -> Holder:
        sql = f"SELECT {_HOLDER} FROM submissions WHERE id = ?"
        return _holder(next(self._connection.query(sql, submission_id)))

    def by_author(self, author_digest: str) -> Iterator[tuple[Holder, Sketch]]:
        """Earliest first."""
        sql = f"{_SKETCHED} WHERE author_digest = ? {_HOLDER_ORDER}"
        return ((_holder(row), _sketch(row)) for row in self._connection.query(sql, author_digest))

    def sketched_by(self, author_digest: str) -> list[Holder]:
        """Earliest first."""
        sql = f"SELECT {_HOLDER} {_WITH_SKETCH} WHERE author_digest = ? {_HOLDER_ORDER}"
        return list(map(_holder, self._connection.query(sql, author_digest)))

    def with_text(self, text_hash: int) -> tuple[Holder | None, int]:
        """The first submission with a whole text, and how many authors have it."""
        row = self._connection.first(
            f"SELECT {_HOLDER}, (SELECT count(*) FROM holders WHERE hash = ?1) AS authors"
            " FROM holders JOIN firsts ON firsts.id = first_id"
            f" JOIN submissions ON submissions.id = submission_id WHERE hash = ?1 {_HOLDER_ORDER}"
            " LIMIT 1",
            text_hash,
        )
        return (_holder(row), row["authors"]) if row else (None, 0)

    def holders(self, hashes: Sequence[int], most: int) -> dict[int, tuple[Holder, ...]]:
        """For each hash, the first submission with it by each of its first `most` authors.

        To find them for a common hash, all its authors are sorted. So those answers are kept until
        the store changes, since one page traces a source several times.
        """
        version = self._connection.version()
        if version != self._version or len(self._common) > _MOST_REMEMBERED:
            self._version, self._common = version, {}
        known = {key: self._common[key, most] for key in hashes if (key, most) in self._common}
        found = self._read_holders([key for key in hashes if key not in known], most)
        self._common |= {(key, most): some for key, some in found.items() if len(some) == most}
        return known | found

    def _read_holders(self, hashes: Sequence[int], most: int) -> dict[int, tuple[Holder, ...]]:
        rows = self._connection.query(
            # A run of hashes has the same holders, and those are sorted once.
            "SELECT hashes, (SELECT json_group_array(id) FROM"
            "  (SELECT firsts.id FROM json_each(every) CROSS JOIN firsts ON firsts.id = value"
            "   CROSS JOIN submissions ON submissions.id = submission_id"
            "   ORDER BY submitted IS NULL, submitted, number, submission_id LIMIT ?)) AS firsts"
            " FROM (SELECT json_group_array(value) AS hashes,"
            "  (SELECT json_group_array(first_id) FROM holders WHERE hash = value) AS every"
            "  FROM json_each(?) GROUP BY every)",
            most,
            json.dumps(hashes),
        )
        groups = [(json.loads(row["hashes"]), json.loads(row["firsts"])) for row in rows]
        known = {
            row["first_id"]: _holder(row)
            for row in self._connection.query(
                f"SELECT {_HOLDER}, firsts.id AS first_id FROM firsts"
                " JOIN submissions ON submissions.id = submission_id"
                " WHERE firsts.id IN (SELECT value FROM json_each(?))",
                json.dumps([first for _, firsts in groups for first in firsts]),
            )
        }
        found: dict[int, tuple[Holder, ...]] = {}
        for group, firsts in groups:
            # An import may have replaced some of them between the two queries.
            holders = sorted(known[first] for first in firsts if first in known)
            found |= dict.fromkeys(group, tuple(holders))
        return found

    def save(self, sketches: Sequence[tuple[str, Sketch]]) -> None:
        """Replace the sketch of each digest."""
        with self._connection.transaction():
            self._connection.execute_many(
                f"INSERT OR REPLACE INTO sketches VALUES ({SOURCE_ID}, ?, ?, ?)",
                (
                    (digest, sketch.text_hash, sketch.line_count, pack("I", sketch.hashes))
                    for digest, sketch in sketches
                ),
            )
            self._connection.execute_many(
                "INSERT OR IGNORE INTO stale_authors"
                f" SELECT author_digest FROM submissions WHERE source_id = {SOURCE_ID}"
                " UNION SELECT author_digest FROM submissions WHERE reference_digest = ?",
                ([digest, digest] for digest, _ in sketches),
            )

    def is_stale(self) -> bool:
        """Whether an author is not indexed yet, or a tombstone is waiting for the index."""
        sql = (
            "SELECT 1 FROM stale_authors UNION ALL"
            " SELECT 1 FROM tombstones WHERE json_extract(rights, '$.is_provisional') LIMIT 1"
        )
        return self._connection.first(sql) is not None

    def stale_authors(self) -> set[str]:
        return set(self._connection.column("SELECT author_digest FROM stale_authors"))

    def update(self) -> None:
        """Index each author whose submissions changed, in this run or in one that was killed."""
        sql = f"SELECT author_digest FROM stale_authors LIMIT {_AUTHORS_AT_ONCE}"
        while authors := self._connection.column(sql):
            with self._connection.transaction():
                self._connection.execute_many(
                    "DELETE FROM stale_authors WHERE author_digest = ?", zip(authors)
                )
                for author in authors:
                    self._index(author)

    def _index(self, author: str) -> None:
        wanted = dict(self._firsts(author))
        sql = "SELECT id, submission_id, hashes FROM firsts WHERE author_digest = ?"
        for row in list(self._connection.query(sql, author)):
            if wanted.get(row["submission_id"]) == row["hashes"]:
                del wanted[row["submission_id"]]
                continue
            self._connection.execute_many(
                "DELETE FROM holders WHERE hash = ? AND first_id = ?",
                ((hashed, row["id"]) for hashed in unpack("q", row["hashes"])),
            )
            self._connection.execute("DELETE FROM firsts WHERE id = ?", row["id"])
        postings: list[tuple[int, int]] = []
        for submission_id, hashes in wanted.items():
            first_id = self._connection.execute(
                "INSERT INTO firsts VALUES (NULL, ?, ?, ?)", submission_id, author, hashes
            )
            postings += ((hashed, first_id) for hashed in unpack("q", hashes))
        self._connection.execute_many("INSERT INTO holders VALUES (?, ?)", sorted(postings))

    def _firsts(self, author: str) -> Iterator[tuple[str, bytes]]:
        """The author's submissions that bring new hashes, with those hashes."""
        seen: set[int] = set()
        rows = self._connection.query(f"{_OF_PROBLEM} WHERE author_digest = ?", author)
        problems = {row["id"]: row for row in rows}
        for holder, sketch in self.by_author(author):
            given = _all_hashes(problems[holder.id]) if holder.id in problems else frozenset()
            if new := {sketch.text_hash, *sketch.hashes} - seen - given:
                seen |= new
                yield holder.id, pack("q", sorted(new))


def _holder(row: Row) -> Holder:
    return Holder(
        bool(row["is_undated"]), row["submitted"], row["number"], row["id"], row["author_digest"]
    )


def _all_hashes(row: Row) -> frozenset[int]:
    return frozenset((row["text_hash"], *unpack("I", row["hashes"])))


def _sketch(row: Row) -> Sketch:
    return Sketch(row["text_hash"], row["line_count"], unpack("I", row["hashes"]))


def pack(code: str, values: Iterable[int]) -> bytes:
    values = tuple(values)
    return struct.pack(f"<{len(values)}{code}", *values)


def unpack(code: str, data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // struct.calcsize(code)}{code}", data)
