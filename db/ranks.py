"""A time's place among those that it may be compared with."""

from mirror.db.connection import Connection
from mirror.values.runs import NO_SANDBOX, Result, Run

# Exports round a time differently, and it is still a tie.
_TIE = 1 - 1e-11


class Ranks:
    """Each gives a rank and the number of submissions. Ties share the better rank."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def reported(
        self, submission_id: str, cohort: int, seconds: float, floor: float
    ) -> tuple[int, int]:
        """From the standings. While those are out of date, from the claims, which takes longer."""
        row = self._connection.first(
            "SELECT size, ifnull((SELECT place FROM standings WHERE cohort = ?1 AND seconds < ?3"
            "  ORDER BY seconds DESC, place DESC LIMIT 1), 0) - EXISTS (SELECT 1 FROM claims"
            "  WHERE cohort = ?1 AND submission_id = ?4 AND seconds >= ?2 AND seconds < ?3)"
            " AS faster FROM rankings"
            " WHERE cohort = ?1 AND floor = ?2 AND cohort NOT IN stale_cohorts",
            *(cohort, floor, seconds * _TIE, submission_id),
        )
        if row:
            return row["faster"] + 1, row["size"]
        return self._place(
            "claims WHERE cohort = ? AND seconds >= ?", (cohort, floor), submission_id, seconds
        )

    def measured(self, submission_id: str, run: Run, seconds: float) -> tuple[int, int]:
        return self._place(
            "counted_runs WHERE board = ? AND device = ? AND profile IS ? AND problem_version IS ?"
            " AND result = ? AND sandbox != ? AND seconds NOT NULL",
            (run.board, run.device, run.profile, run.problem_version, Result.RIGHT, NO_SANDBOX),
            submission_id,
            seconds,
        )

    def _place(
        self, cohort: str, parameters: tuple[object, ...], submission_id: str, seconds: float
    ) -> tuple[int, int]:
        """Every other submission counts once, by its best time."""
        row = next(
            self._connection.query(
                "SELECT count(*) FILTER (WHERE best < ?) AS faster, count(*) AS others FROM"
                f" (SELECT min(seconds) AS best FROM {cohort} AND submission_id != ?"
                " GROUP BY submission_id)",
                *(seconds * _TIE, *parameters, submission_id),
            )
        )
        return row["faster"] + 1, row["others"] + 1
