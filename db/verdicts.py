"""The cache of verdicts: a row for each submission, and counts that triggers keep.

Triggers on the tables of facts also record every change, so no writer can forget the cache.
Submissions are known here by their rowid.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from mirror.db.connection import Tables
from mirror.db.lineage import unpack
from mirror.db.submissions import submission_from_row
from mirror.values.rankings import MeasuredTime
from mirror.values.submissions import Submission

#: In an order in which they can be emptied.
VERDICT_TABLES = (
    "verdict_rules",
    "verdicts",
    "verdict_counts",
    "verdict_kinds",
    "verdict_parents",
    "verdict_times",
    "verdict_changes",
    "verdict_lost_firsts",
)
#: The kind of a row that has no verdict.
STALE = 0

_LAST = "(SELECT ifnull(max(submission), 0) FROM verdicts)"
_EACH = "(SELECT value FROM json_each(?))"
_ROWS = "SELECT rowid, 0, origin, board, number, submitted FROM submissions"
_NEW = f"SELECT rowid FROM submissions WHERE rowid > {_LAST}"
_RECORDED = f"SELECT submission FROM verdict_changes UNION ALL {_NEW}"
_HOLDS = "kind != 0 AND submission NOT IN (SELECT submission FROM verdict_changes)"
#: What measured times must share to be compared: board, device, profile and problem version.
_Setting = tuple[str, str, str | None, str | None]


class Change(NamedTuple):
    """A submission that is new, or whose facts changed."""

    id: str
    #: The earlier of its dates before and after.
    submitted: str | None
    authors: set[str]
    #: Those that its author had first in it, before or after.
    hashes: set[int]
    is_report: bool


class Derived(NamedTuple):
    submission: int
    verdict: str
    #: The ids of the submissions whose verdicts this one rests on.
    parents: Sequence[str]
    #: Its ranked time on each device.
    times: Sequence[tuple[_Setting, MeasuredTime]]


class Verdicts(Tables):
    def snapshot(self) -> AbstractContextManager[None]:
        return self._connection.snapshot()

    def rules(self) -> str | None:
        """The digest of the rules that the verdicts were derived under."""
        digest: str | None = self._connection.value("SELECT digest FROM verdict_rules")
        return digest

    def count_submissions(self) -> int:
        return int(self._connection.value("SELECT ifnull(max(rowid), 0) FROM submissions"))

    def count_changes(self, most: int) -> int:
        """The submissions that are new or changed, counted no further than just past `most`."""
        sql = f"SELECT count(*) FROM ({_RECORDED} LIMIT ?)"
        return int(self._connection.value(sql, most + 1))

    def kinds(self) -> dict[int, str | None]:
        """The verdict of each kind that a row has."""
        return self._connection.mapping(
            "SELECT kind, verdict FROM verdict_counts LEFT JOIN verdict_kinds ON id = kind"
            " GROUP BY kind"
        )

    def counts(self, board: str | None = None) -> dict[int, int]:
        """How many submissions have each kind."""
        sql = "SELECT kind, sum(submissions) FROM verdict_counts WHERE ?1 IS NULL OR board = ?1"
        return self._connection.mapping(f"{sql} GROUP BY kind", board)

    def kind_of(self, submission_id: str) -> int:
        sql = "SELECT kind FROM verdicts WHERE submission ="
        found = self._connection.value(
            f"{sql} (SELECT rowid FROM submissions WHERE id = ?)", submission_id
        )
        return int(found or STALE)

    def stale(self, most: int | None) -> list[int]:
        """By author, since an author's revisions ask the same of the index of fingerprints."""
        return self._connection.column(
            "SELECT rowid FROM submissions WHERE rowid IN"
            " (SELECT submission FROM verdicts WHERE kind = 0 LIMIT ?) ORDER BY +author_digest, 1",
            -1 if most is None else most,
        )

    def stale_with_runs(self, board: str) -> list[str]:
        """The ids of those on this board whose measured times `count_rivals` leaves out."""
        if not (self.count_changes(0) or self.stale(1)):
            return []
        return self._connection.column(
            "SELECT id FROM submissions WHERE id IN (SELECT submission_id FROM runs) AND +board = ?"
            " AND NOT EXISTS (SELECT 1 FROM verdicts WHERE submission = submissions.rowid"
            f" AND {_HOLDS})",
            board,
        )

    def count_rivals(
        self, submission: Submission, setting: _Setting, time: MeasuredTime
    ) -> tuple[int, int, int]:
        """Of its board's other times: how many are surely faster, how many tie, and all."""
        [row] = self._connection.query(
            "SELECT count(*) FILTER (WHERE seconds + error < ?1) AS faster, count(*) AS rivals,"
            " count(*) FILTER (WHERE seconds - error <= ?2) AS not_slower"
            " FROM verdict_times AS times CROSS JOIN verdicts USING (submission)"
            " WHERE (times.board, device) = (?3, ?4) AND profile IS ?5 AND problem_version IS ?6"
            f" AND verdicts.board = ?7 AND {_HOLDS}"
            " AND submission != (SELECT rowid FROM submissions WHERE id = ?8)",
            *(time.seconds - time.error, time.seconds + time.error, *setting),
            *(submission.board, submission.id),
        )
        return row["faster"], row["not_slower"] - row["faster"], row["rivals"]

    def submissions(self, rowids: Sequence[int]) -> dict[int, Submission]:
        rows = self._connection.query(
            "SELECT submissions.rowid AS rowid, submissions.*, digest, size FROM submissions"
            f" LEFT JOIN sources ON sources.id = source_id WHERE submissions.rowid IN {_EACH}",
            json.dumps(rowids),
        )
        found = {row["rowid"]: submission_from_row(row) for row in rows}
        return {rowid: found[rowid] for rowid in rowids if rowid in found}

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction in which no run or curation can be added."""
        with self._connection.transaction():
            self._connection.execute("DELETE FROM verdict_rules WHERE 0")
            yield

    def start_again(self, rules: str) -> None:
        """Make every row stale. This and the methods below are for use inside `writing`."""
        for table in VERDICT_TABLES:
            self._connection.execute(f"DELETE FROM {table}")
        self._connection.execute(f"INSERT INTO verdicts {_ROWS}")
        self._connection.execute("INSERT INTO verdict_rules VALUES (?)", rules)

    def take_changes(self) -> list[Change]:
        """Give each new or changed submission a stale row, and clear the record."""
        execute, query = self._connection.execute, self._connection.query
        # A file's repository may license every submission that has the same bytes.
        execute(
            "INSERT OR IGNORE INTO verdict_changes SELECT rowid, submitted, author_digest"
            f" FROM submissions WHERE rowid IN ({_RECORDED}) OR source_id IN (SELECT source_id"
            f"  FROM submissions WHERE rowid IN ({_RECORDED}) AND +number IS NULL)"
        )
        changed = "verdict_changes CROSS JOIN submissions ON submissions.rowid = submission"
        hashes: dict[str, set[int]] = defaultdict(set)
        for row in query(
            "SELECT * FROM verdict_lost_firsts UNION ALL SELECT submission_id, hashes FROM firsts"
            f" WHERE author_digest IN (SELECT author_digest FROM {changed}"
            "  UNION SELECT author FROM verdict_changes)"
            f" AND submission_id IN (SELECT id FROM {changed})"
        ):
            hashes[row["submission_id"]].update(unpack("q", row["hashes"]))
        changes = [
            Change(
                row["id"],
                min(filter(None, (row["submitted"], row["was"])), default=None),
                {row["author_digest"], row["author"]},
                hashes[row["id"]],
                bool(row["section"]),
            )
            for row in query(
                "SELECT id, section, submissions.submitted, verdict_changes.submitted AS was,"
                f" author_digest, verdict_changes.author FROM {changed}"
            )
        ]
        rowids = "(SELECT submission FROM verdict_changes)"
        execute(f"DELETE FROM verdicts WHERE submission IN {rowids}")
        execute(f"INSERT INTO verdicts {_ROWS} WHERE rowid IN {rowids}")
        execute("DELETE FROM verdict_changes")
        execute("DELETE FROM verdict_lost_firsts")
        return changes

    def unnumbered(self, authors: Collection[str]) -> list[str]:
        sql = f"SELECT id FROM submissions WHERE author_digest IN {_EACH} AND NOT ifnull(number, 0)"
        return self._connection.column(sql, json.dumps(list(authors)))

    def outdate(self, ids: Iterable[str]) -> None:
        """Make these rows stale, and then each that rests on a stale one."""
        self._connection.execute_many(
            "UPDATE verdicts SET kind = 0 WHERE kind != 0"
            " AND submission = (SELECT rowid FROM submissions WHERE id = ?)",
            zip(ids),
        )
        self._connection.execute(
            "UPDATE verdicts SET kind = 0 WHERE kind != 0 AND submission IN (WITH RECURSIVE"
            " stale (id) AS (SELECT submission FROM verdicts WHERE kind = 0"
            "  UNION SELECT child FROM stale JOIN verdict_parents ON parent = id)"
            " SELECT id FROM stale)"
        )

    def outdate_kinds(self, kinds: Collection[int]) -> None:
        sql = f"UPDATE verdicts SET kind = 0 WHERE kind IN {_EACH}"
        self._connection.execute(sql, json.dumps([kind for kind in kinds if kind != STALE]))

    def save(self, derived: Sequence[Derived]) -> None:
        many = self._connection.execute_many
        many(
            "INSERT OR IGNORE INTO verdict_kinds (verdict) VALUES (?)",
            zip({one.verdict for one in derived}),
        )
        many(
            "UPDATE verdicts SET kind = (SELECT id FROM verdict_kinds WHERE verdict = ?)"
            " WHERE submission = ?",
            ((one.verdict, one.submission) for one in derived),
        )
        many(
            "DELETE FROM verdict_times WHERE submission = ?", ([one.submission] for one in derived)
        )
        many(
            "INSERT INTO verdict_times VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                (one.submission, *setting, time.seconds, time.error)
                for one in derived
                for setting, time in one.times
            ),
        )
        many("DELETE FROM verdict_parents WHERE child = ?", ([one.submission] for one in derived))
        many(
            "INSERT OR IGNORE INTO verdict_parents SELECT ?, rowid FROM submissions WHERE id = ?",
            ((one.submission, parent) for one in derived for parent in one.parents),
        )
