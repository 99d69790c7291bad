"""Which submissions have signs of cheating. `findings.py` keeps the signs themselves."""

from mirror.db.connection import Tables
from mirror.values.analyses import Analyzer
from mirror.values.signs import Severity

_CURRENT = (
    "EXISTS (SELECT 1 FROM analyses WHERE analyses.source_id = submissions.source_id"
    f" AND analyzer = '{Analyzer.TECHNIQUES}' AND rules_version = ?)"
)
#: Of a row of `submissions`, and takes the rules' version, as the next does.
_UNSEARCHED = (
    f"(submissions.source_id NOT NULL AND section IS NULL AND NOT ({_CURRENT}"
    " AND EXISTS (SELECT 1 FROM sign_searches"
    "  WHERE sign_searches.source_id = submissions.source_id AND problem IS NULL)))"
)
NO_CHEATS = (
    f"NOT {_UNSEARCHED} AND submissions.id NOT IN disqualified AND NOT EXISTS (SELECT 1 FROM signs"
    f" WHERE signs.source_id = submissions.source_id AND +severity = '{Severity.CHEAT}')"
)


class Signs(Tables):
    def flagged(self, rules_version: int) -> dict[str, Severity]:
        """The id of each submission that has a sign, with its worst. Cheats come first."""
        rows = self._connection.query(
            f"SELECT submissions.id, max(severity = '{Severity.CHEAT}') AS is_cheat"
            f" FROM signs CROSS JOIN submissions USING (source_id) WHERE {_CURRENT}"
            " AND section IS NULL GROUP BY 1 ORDER BY 2 DESC, origin, board, number, 1",
            rules_version,
        )
        return {row["id"]: Severity.CHEAT if row["is_cheat"] else Severity.DOUBT for row in rows}

    def unsearched(self, rules_version: int) -> list[str]:
        """The ids of those whose source these rules have not searched, or could not."""
        sql = f"SELECT id FROM submissions WHERE {_UNSEARCHED} ORDER BY origin, board, number, id"
        return self._connection.column(sql, rules_version)

    def count_unsearchable(self, rules_version: int) -> int:
        """Those of `unsearched` that are not merely waiting. It reads no others."""
        sql = (
            "SELECT count(*) FROM submissions WHERE source_id IN (SELECT source_id"
            " FROM sign_searches WHERE problem NOT NULL UNION SELECT source_id FROM lost_sources)"
        )
        return int(self._connection.value(f"{sql} AND {_UNSEARCHED}", rules_version))

    def is_clear(self, submission_id: str, rules_version: int) -> bool:
        """Whether it passes the filter `no_cheats`."""
        sql = f"SELECT 1 FROM submissions WHERE id = ? AND {NO_CHEATS}"
        return self._connection.first(sql, submission_id, rules_version) is not None
