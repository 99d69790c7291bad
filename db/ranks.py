"""A time's place among those that it may be compared with."""

import json
from bisect import bisect_left, bisect_right

from mirror.db.connection import Connection, Row

# Exports round a time differently, and it is still a tie.
_TIE = 1 - 1e-11


class Ranks:
    """A submission counts once, by its best time. Ties share the better rank."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._counted: dict[tuple[int, float], tuple[Row | None, list[float]]] = {}

    def reported(
        self, submission_id: str, cohort: int, seconds: float, floor: float
    ) -> tuple[int, int]:
        """The rank, and the number of submissions ranked.

        They come from the standings, or from the claims while an import has left those out of date.
        """
        return self._rank(submission_id, cohort, seconds, floor, "cohort NOT IN stale_cohorts")

    def last_built(
        self, submission_id: str, cohort: int, seconds: float, floor: float
    ) -> tuple[int, int] | tuple[None, None]:
        """As the standings have it, even if an import has added times since."""
        is_listed = self._connection.first(
            "SELECT 1 FROM standings INDEXED BY idx_standings_cohort_seconds"
            " WHERE cohort = ? AND seconds = ? AND submission_id = ?",
            *(cohort, seconds, submission_id),
        )
        return self._rank(submission_id, cohort, seconds, floor, "1") if is_listed else (None, None)

    def is_tied(self, cohort: int, seconds: float, floor: float) -> bool:
        """Whether a submission's best time is another's too."""
        times = self._best_times(cohort, floor)
        return bisect_right(times, seconds / _TIE) - bisect_left(times, seconds * _TIE) > 1

    def _rank(
        self, submission_id: str, cohort: int, seconds: float, floor: float, is_usable: str
    ) -> tuple[int, int]:
        limit = seconds * _TIE
        if row := self._connection.first(
            "SELECT size, ifnull((SELECT place FROM standings WHERE cohort = ?1 AND seconds < ?3"
            "  ORDER BY seconds DESC, place DESC LIMIT 1), 0) AS faster FROM rankings"
            f" WHERE cohort = ?1 AND floor = ?2 AND {is_usable}",
            *(cohort, floor, limit),
        ):
            faster, size = row["faster"], row["size"]
        else:
            times = self._best_times(cohort, floor)
            faster, size = bisect_left(times, limit), len(times)
        beats_itself = self._connection.first(
            "SELECT 1 FROM claims WHERE cohort = ? AND submission_id = ?"
            " AND seconds >= ? AND seconds < ?",
            *(cohort, submission_id, floor, limit),
        )
        return faster + (not beats_itself), size

    def _best_times(self, cohort: int, floor: float) -> list[float]:
        """Sorted. They are cached until the store changes, or a list would read them per row."""
        last = self._connection.version()
        until, times = self._counted.get((cohort, floor), (None, []))
        if until != last:
            # As one value, since SQLite gives up the GIL at each row. Plain JSON keeps 15 digits.
            as_json = self._connection.value(
                "SELECT '[' || ifnull(group_concat(quote(best)), '') || ']' FROM"
                " (SELECT min(seconds) AS best FROM claims WHERE cohort = ? AND seconds >= ?"
                "  GROUP BY submission_id)",
                *(cohort, floor),
            )
            times = sorted(json.loads(as_json))
            self._counted[cohort, floor] = last, times
        return times
