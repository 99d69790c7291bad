"""Each cohort's times in order, and each board's totals, so that no page has to count them."""

import json
from collections.abc import Iterator, Sequence

from mirror.db.connection import Row, Tables
from mirror.db.submissions import ORIGINS, claim_from_row
from mirror.values.analyses import Analyzer
from mirror.values.claims import Claim
from mirror.values.rankings import BoardTotals, Ranking

_BEST_TIMES = (
    "SELECT submission_id, min(seconds), author_digest, substr(submitted, 1, 7) FROM claims"
    " JOIN submissions ON submissions.id = submission_id WHERE cohort = ? AND seconds >= ?"
    " GROUP BY submission_id ORDER BY 2, submitted, number, submission_id"
)


class Rankings(Tables):
    def boards(self) -> list[BoardTotals]:
        """The largest first."""
        sql = "SELECT * FROM board_totals ORDER BY submissions DESC, board"
        return [BoardTotals(**row) for row in self._connection.query(sql)]

    def authors(self) -> list[str]:
        # As one value, since SQLite gives up the GIL at each row.
        return list(
            json.loads(self._connection.value("SELECT json_group_array(name) FROM authors"))
        )

    def matching(self, board: str | None = None, *, scores_only: bool = False) -> list[Ranking]:
        """By board, with scores before cases and the largest first."""
        conditions = ["size > 0", *['"case" IS NULL'] * scores_only]
        rows = self._connection.query(
            f"SELECT * FROM rankings WHERE {' AND '.join(conditions)}"
            f" AND {'?1 IS NULL' if board is None else 'board = ?1'}"
            ' ORDER BY board, "case" NOT NULL, gpu, size DESC, fleet, "case", cohort',
            board,
        )
        return [_ranking(row) for row in rows]

    def get(self, cohort: int) -> Ranking | None:
        row = self._connection.first("SELECT * FROM rankings WHERE cohort = ?", cohort)
        return _ranking(row) if row else None

    def first_after(self, cohort: int, seconds: float, *, but: str) -> str | None:
        slower: str | None = self._connection.value(
            "SELECT id FROM (SELECT submission_id, place FROM standings WHERE cohort = ?"
            "  AND seconds > ? AND submission_id != ? ORDER BY seconds, place LIMIT 100)"
            " JOIN submissions ON id = submission_id ORDER BY source_id IS NULL, place LIMIT 1",
            *(cohort, seconds, but),
        )
        return slower

    def leaders_with_runs(self, cohorts: Sequence[int]) -> dict[int, str]:
        """The id of each ranking's fastest submission, if that has been run."""
        return self._connection.mapping(
            "SELECT cohort, submission_id FROM standings WHERE place = 1"
            " AND cohort IN (SELECT value FROM json_each(?))"
            " AND EXISTS (SELECT 1 FROM runs WHERE runs.submission_id = standings.submission_id)",
            json.dumps(cohorts),
        )

    def places_with_source(self, cohort: int, *, best_per_author: bool) -> list[int]:
        """In order. An author's best is the fastest of theirs that has a source."""
        places = self._connection.value(
            "SELECT json_group_array(first) FROM (SELECT min(place) AS first FROM standings"
            " CROSS JOIN submissions ON id = submission_id WHERE cohort = ? AND source_id NOT NULL"
            f" GROUP BY {'author_digest' if best_per_author else 'place'})",
            cohort,
        )
        return sorted(json.loads(places))

    def is_stale(self) -> bool:
        return self._connection.first("SELECT 1 FROM stale_boards LIMIT 1") is not None

    def techniques_at(
        self, cohort: int, places: Sequence[int], rules_version: int, *, best_per_author: bool
    ) -> list[set[tuple[str, int | str | None]]]:
        """The techniques of each submission at these places whose source was read in full."""
        table, column = places_in(best_per_author)
        rows = self._connection.query(
            "SELECT (SELECT json_group_array(json_array(name, techniques.value)) FROM techniques"
            "  WHERE techniques.source_id = submissions.source_id) AS found"
            f" FROM json_each(?) AS wanted CROSS JOIN {table} ON {column} = wanted.value"
            " CROSS JOIN submissions ON submissions.id = submission_id"
            " CROSS JOIN analyses ON analyses.source_id = submissions.source_id"
            " WHERE cohort = ? AND analyzer = ? AND rules_version = ?"
            " AND analyses.problem IS NULL",
            *(json.dumps(list(places)), cohort, Analyzer.TECHNIQUES, rules_version),
        )
        return [{(name, value) for name, value in json.loads(row["found"])} for row in rows]

    def cohorts(self) -> Iterator[tuple[int, str, Claim, float | None]]:
        """Each cohort that has a claim: its board, one claim, and its floor (None if stale)."""
        cohorts = self._connection.query(
            "SELECT cohort, NULL AS floor FROM stale_cohorts UNION ALL"
            " SELECT cohort, floor FROM rankings WHERE cohort NOT IN stale_cohorts"
        )
        for row in list(cohorts):
            claim = self._connection.first(
                "SELECT board, claims.* FROM claims JOIN submissions"
                " ON submissions.id = submission_id WHERE cohort = ? LIMIT 1",
                row["cohort"],
            )
            if claim:
                yield row["cohort"], claim.pop("board"), claim_from_row(claim), row["floor"]

    def rebuild(self, rankings: Sequence[Ranking]) -> None:
        """Recompute these rankings' standings and counts. They must include every stale one."""
        with self._connection.transaction():
            # A cohort may have lost its last time.
            for table in ("standings", "rankings"):
                self._connection.execute(f"DELETE FROM {table} WHERE cohort IN stale_cohorts")
            self._connection.execute("DELETE FROM stale_cohorts")
            for ranking in rankings:
                self._rebuild(ranking)
            self._connection.execute("DELETE FROM board_totals WHERE board IN stale_boards")
            self._connection.execute(
                "INSERT INTO board_totals SELECT board, count(*), count(source_id)"
                f" FROM submissions WHERE origin IN ({ORIGINS}) AND board IN stale_boards"
                " GROUP BY board"
            )
            if self.is_stale():
                self._connection.execute("DELETE FROM authors")
                self._connection.execute(
                    "INSERT INTO authors SELECT DISTINCT author FROM submissions"
                    " WHERE author NOT NULL"
                )
            self._connection.execute("DELETE FROM stale_boards")

    def _rebuild(self, ranking: Ranking) -> None:
        standings = []
        authors: set[str] = set()
        months: dict[str, float] = {}
        best_times = self._connection.query(_BEST_TIMES, ranking.cohort, ranking.floor)
        for place, row in enumerate(best_times, start=1):
            submission_id, seconds, author, month = row.values()
            author_place = None if author in authors else len(authors) + 1
            authors.add(author)
            if month:
                months.setdefault(month, seconds)
            standings.append((ranking.cohort, place, author_place, seconds, submission_id))
        self._connection.execute("DELETE FROM standings WHERE cohort = ?", ranking.cohort)
        self._connection.execute_many("INSERT INTO standings VALUES (?, ?, ?, ?, ?)", standings)
        counted = {
            "size": len(standings),
            "authors": len(authors),
            "best": standings[0][3] if standings else None,
            "months": json.dumps(sorted(months.items())),
        }
        self._connection.execute("DELETE FROM rankings WHERE cohort = ?", ranking.cohort)
        self._connection.insert("rankings", [vars(ranking) | counted])


def places_in(best_per_author: bool) -> tuple[str, str]:
    """The table and its column. With no statistics, SQLite would rather scan the whole cohort."""
    if best_per_author:
        return "standings INDEXED BY idx_standings_authors", "author_place"
    return "standings", "place"


def _ranking(row: Row) -> Ranking:
    months = tuple((month, best) for month, best in json.loads(row.pop("months")))
    return Ranking(**row, months=months)
