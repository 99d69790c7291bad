"""Checks git and SQLite, separately and against each other."""

from collections.abc import Iterator

from mirror.db.connection import Connection
from mirror.db.repository import last_commit, ref_name
from mirror.db.sources import Sources
from mirror.values.errors import MirrorError

#: A submission's id, or None for the store as a whole, and what is wrong.
Damage = tuple[str | None, str]


class Integrity:
    def __init__(self, connection: Connection, sources: Sources) -> None:
        self._connection = connection
        self._sources = sources

    def of_store(self) -> Iterator[Damage]:
        checks = self._database, self._objects, self._all_sources, self._histories, self._takedowns
        for check in checks:
            try:
                yield from check()
            except MirrorError as error:
                yield None, str(error)

    def of_source(self, digest: str, size: int) -> str | None:
        """What is wrong with one source's bytes, if anything."""
        try:
            found = len(self._sources.read(digest))
        except MirrorError as error:
            return str(error)
        return None if found == size else f"The source has {found:,} bytes, not {size:,}."

    def _database(self) -> Iterator[Damage]:
        messages = self._connection.column("PRAGMA integrity_check")
        yield from ((None, f"SQLite: {message}") for message in messages if message != "ok")
        for row in self._connection.query(
            'SELECT "table", parent, count(*) AS n FROM pragma_foreign_key_check GROUP BY 1, 2'
        ):
            yield None, f"SQLite: {row['n']} {row['table']} refer to missing {row['parent']}."

    def _objects(self) -> Iterator[Damage]:
        return ((None, f"git: {line}") for line in self._sources.repository.check())

    def _all_sources(self) -> Iterator[Damage]:
        for source in self._connection.query("SELECT id, digest, size FROM sources ORDER BY id"):
            if problem := self.of_source(source["digest"], source["size"]):
                yield from self._for_each("source_id", source["id"], problem)

    def _histories(self) -> Iterator[Damage]:
        refs = self._sources.repository.refs()
        for row in self._connection.query(
            "SELECT DISTINCT history, history IN stale_histories AS is_stale"
            " FROM submissions WHERE source_id IS NOT NULL"
        ):
            ref = ref_name(row["history"])
            found = refs.pop(ref, None)
            # A stale ref is not damage: the next import rewrites it from SQLite.
            if row["is_stale"] or found == last_commit(self._sources.commits(row["history"])):
                continue
            problem = f"The git ref {ref} {'differs from SQLite' if found else 'is missing'}."
            yield from self._for_each("history", row["history"], problem)
        yield from ((None, f"The git ref {ref} belongs to no submission.") for ref in refs)

    def _takedowns(self) -> Iterator[Damage]:
        for row in self._connection.query(
            "SELECT id FROM submissions JOIN tombstones ON digest = taken_down"
            " WHERE git_object IS NOT NULL ORDER BY id"
        ):
            yield row["id"], "Its takedown is unfinished, so bytes may remain on disk. Repeat it."

    def _for_each(self, column: str, value: object, problem: str) -> list[Damage]:
        sql = f"SELECT id FROM submissions WHERE {column} = ? AND source_id IS NOT NULL ORDER BY id"
        return [(name, problem) for name in self._connection.column(sql, value) or [None]]
