"""The filters on facts and on cached verdicts, as queries that stream from an index."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mirror.db.connection import Tables
from mirror.db.rankings import places_in
from mirror.db.signs import NO_CHEATS
from mirror.db.submissions import ORIGINS, submission_from_row
from mirror.db.words import loose_expression, match_expression
from mirror.values.analyses import Analyzer
from mirror.values.submissions import Submission

# Up to this many matches are fetched and sorted. With more, scanning in sort order is faster.
_FEW = 2000
# The same for words, where rows are read nearly as they are stored, which is ten times as fast.
_FEW_IN_ORDER = 200
#: Counting more rows than this would take longer than making a page of them.
MOST_COUNTED = 10_000
_BLOCKS = 64
_ORDERS = {"id": "origin, board, number", "date": "submitted DESC, submissions.rowid DESC"}
_COLUMNS = "SELECT submissions.*, digest, size"
_SOURCES = "LEFT JOIN sources ON sources.id = submissions.source_id"

# The starts of the conditions that select only a few sources, verdicts or submissions.
_RARE, _RARE_KINDS = "submissions.source_id IN", "submissions.rowid IN"
_RARE_IDS = "submissions.id IN"
_MATCHES = "SELECT rowid FROM words WHERE words MATCH ?"
_OF_KINDS = "kind IN (SELECT value FROM json_each(?))"

_Condition = tuple[str, Sequence[object]]


@dataclass(frozen=True)
class Criteria:
    board: str | None = None
    author: str | None = None
    #: The product name in a claim.
    gpu: str | None = None
    #: That claim's runner, in lower case.
    runner: str | None = None
    #: Only those with no ranked score, or none on `gpu`.
    is_unranked: bool = False
    words: tuple[str, ...] = ()
    language: str | None = None
    #: Each name with the stored forms of the wanted value. None matches any value.
    techniques: tuple[tuple[str, Sequence[int | str] | None], ...] = ()
    #: Techniques and languages count only if these rules found them.
    rules_version: int = 0
    no_cheats: bool = False
    has_source: bool = False
    is_taken_down: bool = False
    has_runs: bool = False
    #: Any of these kinds in the cache of verdicts.
    kinds: Sequence[int] | None = None
    #: The most that will be read.
    most: int | None = None

    @property
    def is_of_verdicts(self) -> bool:
        """Whether it asks nothing that the cache of verdicts does not know."""
        return replace(self, board=None, rules_version=0, kinds=None, most=None) == Criteria()


class Search(Tables):
    _last_matches: tuple[object, str | None] | None = None

    def in_order(self, criteria: Criteria, order: str | None, skip: int) -> Iterator[Submission]:
        """With no order, matches for words come as they were imported, which needs no sorting."""
        tables, by = "submissions", _ORDERS[order or "id"]
        if first := _first_of_kinds(criteria, order or "id", skip):
            # The index would break ties by rowid, but these are sorted.
            return self._run(tables, [first], f"{by}, submissions.rowid", skip)
        conditions = list(self._conditions(criteria))
        if criteria.words and order is None:
            tables = "words CROSS JOIN submissions ON submissions.source_id = words.rowid"
            conditions.append(("words MATCH ?", [match_expression(criteria.words)]))
            by = "words.rowid"
        elif criteria.words:
            conditions.append(self._with_words(criteria.words, _FEW_IN_ORDER))
        if by == _ORDERS["id"]:
            conditions += _by_board_index(criteria)
        return self._run(tables, conditions, by, skip)

    def by_time(
        self, criteria: Criteria, cohort: int, skip: int, *, best_per_author: bool
    ) -> Iterator[Submission]:
        standings, place = places_in(best_per_author)
        conditions = [(f"cohort = ? AND {place} NOT NULL", [cohort]), *self._conditions(criteria)]
        if criteria.words:
            conditions.append(self._with_words(criteria.words, _FEW))
        tables = f"{standings} CROSS JOIN submissions ON submissions.id = standings.submission_id"
        if criteria.author is not None or _has_rare(conditions):
            # Few pass these, so each is looked up in the ranking, by way of its own claims.
            tables = (
                "submissions CROSS JOIN standings INDEXED BY idx_standings_cohort_seconds"
                " ON standings.submission_id = submissions.id"
                " AND seconds IN (SELECT seconds FROM claims WHERE submission_id = submissions.id)"
            )
        return self._run(tables, conditions, place, skip)

    def count(self, criteria: Criteria) -> int:
        where, values = _where(self._counted(criteria))
        return int(self._connection.value(f"SELECT count(*) FROM submissions {where}", *values))

    def count_in_rankings(
        self, criteria: Criteria, cohorts: Sequence[int], *, best_per_author: bool, or_once: bool
    ) -> int:
        """What `by_time` gives for all these. `or_once` also counts those that are in none.

        It reads the claims, so it may differ while the rankings are stale.
        """
        where, values = _where(self._counted(criteria))
        is_ranked = (
            "timed.submission_id = submissions.id"
            " AND +timed.cohort IN (SELECT value FROM json_each(?))"
            " AND timed.seconds >= (SELECT floor FROM rankings WHERE cohort = timed.cohort)"
        )
        rows = (
            f"SELECT DISTINCT cohort, {'author_digest' if best_per_author else 'submissions.rowid'}"
            f" FROM submissions CROSS JOIN claims AS timed ON {is_ranked} {where}"
        )
        sql = f"SELECT count(*) FROM ({rows})"
        if or_once:
            each = f"SELECT count(DISTINCT cohort) FROM claims AS timed WHERE {is_ranked}"
            sql = f"SELECT total(max(1, ({each}))) FROM submissions {where}"
        return int(self._connection.value(sql, json.dumps(cohorts), *values))

    def is_quick_to_count(self, criteria: Criteria) -> bool:
        """Whether an index narrows it down to at most `MOST_COUNTED` submissions or sources."""
        if criteria.words:
            return self._has_rare_tokens(criteria.words)
        if _has_rare(list(self._conditions(criteria))):
            return True
        where, values = _where(self._counted(Criteria(criteria.board, criteria.author)))
        return self._has_few(f"SELECT 1 FROM submissions {where}", values, MOST_COUNTED)

    def once_failed(self) -> dict[tuple[str | None, ...], list[str]]:
        """The ids that have ever had a wrong or suspect run, by their digest, board and dialect."""
        found: dict[tuple[str | None, ...], list[str]] = {}
        for row in self._connection.query(
            f"SELECT submissions.id, digest, board, dialect FROM submissions {_SOURCES}"
            " WHERE submissions.id IN"
            " (SELECT submission_id FROM counted_runs WHERE result IN ('wrong', 'suspect'))"
        ):
            found.setdefault((row["digest"], row["board"], row["dialect"]), []).append(row["id"])
        return found

    def gpus(self) -> list[str]:
        """The products that claims name. It skips through the index, from one name to the next."""
        return self._connection.column(
            "WITH RECURSIVE gpus (name) AS (SELECT min(gpu) FROM claims UNION ALL"
            " SELECT (SELECT min(gpu) FROM claims WHERE gpu > name) FROM gpus WHERE name NOT NULL)"
            " SELECT name FROM gpus WHERE name NOT NULL"
        )

    def _run(
        self, tables: str, conditions: Sequence[_Condition], order: str, skip: int = 0
    ) -> Iterator[Submission]:
        where, values = _where(conditions)
        sql = f"{_COLUMNS} FROM {tables} {_SOURCES} {where} ORDER BY {order} LIMIT -1 OFFSET ?"
        return map(submission_from_row, self._connection.query(sql, *values, skip))

    def _conditions(self, criteria: Criteria) -> Iterator[_Condition]:
        for column, value in (("board", criteria.board), ("author", criteria.author)):
            if value is not None:
                yield f"{column} = ?", [value]
        if criteria.has_source:
            # The plus keeps SQLite on the index that gives the order.
            yield "+submissions.source_id NOT NULL", ()
        if criteria.is_taken_down:
            yield "submissions.taken_down NOT NULL", ()
        if criteria.no_cheats:
            yield NO_CHEATS, [criteria.rules_version]
        if criteria.has_runs:
            yield "submissions.id IN (SELECT submission_id FROM runs)", ()
        if criteria.kinds is not None:
            yield self._of_kinds(criteria.kinds)
        if criteria.gpu is not None:
            yield self._having("claims", "submission_id", *_on_gpu(criteria))
        if criteria.is_unranked:
            on_gpu, names = _on_gpu(criteria)
            yield (
                "NOT EXISTS (SELECT 1 FROM claims WHERE submission_id = submissions.id"
                f' AND +{on_gpu} AND +cohort NOT NULL AND "case" IS NULL AND seconds >='
                " ifnull((SELECT floor FROM rankings WHERE cohort = claims.cohort), 0))",
                names,
            )
        if criteria.language is not None:
            yield self._having("languages", "source_id", "name = ?", [criteria.language])
        for name, values in criteria.techniques:
            test = "name = ?" if values is None else f"name = ? AND value IN ({_marks(values)})"
            yield self._having("techniques", "source_id", test, [name, *(values or ())])
        if criteria.techniques or criteria.language:
            yield (
                "EXISTS (SELECT 1 FROM analyses WHERE analyses.source_id = submissions.source_id"
                " AND analyzer = ? AND rules_version = ?)",
                [Analyzer.TECHNIQUES, criteria.rules_version],
            )

    def _having(self, table: str, key: str, test: str, values: Sequence[object]) -> _Condition:
        """SQLite cannot tell a rare value from a common one, and they need opposite plans."""
        own = "submissions.id" if key == "submission_id" else "submissions.source_id"
        matches = f"SELECT {key} FROM {table} WHERE {test}"
        if self._has_few(matches, values, _FEW):
            return f"{own} IN ({matches})", values
        # The unary plus makes SQLite use the key's index, and not that of the tested column.
        return f"EXISTS (SELECT 1 FROM {table} WHERE +{test} AND {table}.{key} = {own})", values

    def _of_kinds(self, kinds: Sequence[int]) -> _Condition:
        values = [json.dumps(kinds)]
        sql = f"SELECT total(submissions) FROM verdict_counts WHERE {_OF_KINDS}"
        if self._connection.value(sql, *values) <= _FEW:
            return f"{_RARE_KINDS} (SELECT submission FROM verdicts WHERE {_OF_KINDS})", values
        own = "submission = submissions.rowid"
        return f"EXISTS (SELECT 1 FROM verdicts WHERE {own} AND +{_OF_KINDS})", values

    def _counted(self, criteria: Criteria) -> list[_Condition]:
        conditions = [*self._conditions(criteria), *_by_board_index(criteria)]
        if criteria.words:
            conditions.append(self._with_words(criteria.words, _FEW_IN_ORDER))
        return conditions

    def _with_words(self, words: Sequence[str], few: int) -> _Condition:
        """Common words are sought in one block of sources at a time, as rows come to need it."""
        expression = match_expression(words)
        if found := self._few_matches(expression, few):
            return f"{_RARE} (SELECT value FROM json_each(?))", [found]
        if self._has_rare_tokens(words):
            return f"{_RARE} ({_MATCHES})", [expression]
        # For a prefix, the index reads every match however few are asked for.
        blocks = 1 if any(word.endswith("*") for word in words) else _BLOCKS
        size = self._connection.value("SELECT max(id) FROM sources") // blocks + 1
        cases = " ".join(
            f"WHEN {block} THEN submissions.source_id IN"
            f" ({_MATCHES} AND rowid >= {block * size} AND rowid < {(block + 1) * size})"
            for block in range(blocks)
        )
        return f"CASE submissions.source_id / {size} {cases} END", [expression] * blocks

    def _few_matches(self, expression: str, few: int) -> str | None:
        """Their ids as JSON, or None if there are more. Each ranking asks, so the last is kept."""
        asked = expression, few, self._connection.version()
        if self._last_matches is None or self._last_matches[0] != asked:
            ids = self._connection.value(
                "SELECT iif(count(*) > ?, NULL, json_group_array(rowid))"
                f" FROM ({_MATCHES} LIMIT ?)",
                *(few, expression, few + 1),
            )
            self._last_matches = asked, ids
        return self._last_matches[1]

    def _has_rare_tokens(self, words: Sequence[str]) -> bool:
        return self._has_few(_MATCHES, [loose_expression(words)], MOST_COUNTED)

    def _has_few(self, query: str, values: Sequence[object], most: int) -> bool:
        return self._connection.first(f"{query} LIMIT 1 OFFSET {most}", *values) is None


def _first_of_kinds(criteria: Criteria, order: str, skip: int) -> _Condition | None:
    """Each kind is in order in an index, so SQLite reads only the start of each."""
    if criteria.kinds is None or criteria.most is None or not criteria.is_of_verdicts:
        return None
    where, values = _OF_KINDS, [json.dumps(criteria.kinds)]
    if criteria.board is not None:
        if order != "id":
            return None
        where += f" AND origin IN ({ORIGINS}) AND board = ?"
        values.append(criteria.board)
    by = {"id": f"{_ORDERS['id']}, submission", "date": "submitted DESC, submission DESC"}[order]
    sql = f"SELECT submission FROM verdicts WHERE {where} ORDER BY {by} LIMIT ?"
    return f"submissions.rowid IN ({sql})", [*values, skip + criteria.most]


def _has_rare(conditions: Sequence[_Condition]) -> bool:
    return any(sql.startswith((_RARE, _RARE_KINDS, _RARE_IDS)) for sql, _ in conditions)


def _by_board_index(criteria: Criteria) -> list[_Condition]:
    is_best_index = criteria.board is not None and criteria.author is None
    return [(f"origin IN ({ORIGINS})", ())] * is_best_index


def _on_gpu(criteria: Criteria) -> _Condition:
    if criteria.runner is not None:
        return "gpu = ? AND lower(runner) = ?", [criteria.gpu, criteria.runner]
    return ("1", []) if criteria.gpu is None else ("gpu = ?", [criteria.gpu])


def _where(conditions: Sequence[_Condition]) -> _Condition:
    joined = " AND ".join([*(sql for sql, _ in conditions), "1"])
    return f"WHERE {joined}", [value for _, values in conditions for value in values]


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
