"""The raw files that were attached to benchmark reports."""

from collections.abc import Collection, Iterator, Sequence

from mirror.db.connection import SOURCE_ID, Connection
from mirror.db.sources import Sources
from mirror.values.benchmarks import AttachedFile
from mirror.values.errors import DamagedError
from mirror.values.submissions import Content

_TOMBSTONE = "SELECT 1 FROM tombstones WHERE digest = ?"
_DAMAGED = "The attached file {name} is damaged: its bytes have changed and do not match {digest}."


class Attachments:
    """Attachments belong to a report file, so all its sections share them."""

    def __init__(self, connection: Connection, sources: Sources) -> None:
        self._connection, self._sources = connection, sources

    def of(self, report: str) -> list[AttachedFile]:
        """Checked against their digests, oldest first."""
        sql = f"SELECT * FROM attachments WHERE source_id = {SOURCE_ID} ORDER BY batch, name"
        found = []
        for row in self._connection.query(sql, report):
            if Content.of(row["content"]).digest != row["digest"]:
                raise DamagedError(_DAMAGED.format_map(row))
            found.append(AttachedFile(row["name"], row["content"], row["batch"]))
        return found

    def new_files(self, report: str, files: Sequence[AttachedFile]) -> list[AttachedFile]:
        """The files that are neither stored already nor taken down, with their batch numbers."""
        stored = self.of(report) if files else []
        newest = {file.name: file.batch for file in stored}
        current = {(file.name, file.content) for file in stored if file.batch == newest[file.name]}
        last = max(newest.values(), default=0)
        return [
            AttachedFile(file.name, file.content, last + (file.batch or 1))
            for file in files
            if (file.name, file.content) not in current
            and not self._connection.first(_TOMBSTONE, file.attachment.digest)
            # An export carries the older copies too.
            and not (file.batch and any(file.content == old.content for old in stored))
        ]

    def add(self, report: str, files: Sequence[AttachedFile]) -> None:
        sql = f"INSERT OR REPLACE INTO attachments VALUES ({SOURCE_ID}, ?, ?, ?, ?)"
        with self._connection.transaction():
            for file in files:
                digest = file.attachment.digest
                self._connection.execute(sql, report, file.name, digest, file.batch, file.content)

    def imported_apart(self, origin: str, names: Collection[str]) -> list[AttachedFile]:
        """The files with these names, in lower case, that were imported as reports of their own."""
        rows = self._connection.query(
            "SELECT file_name, digest FROM submissions INDEXED BY idx_submissions_sections"
            " JOIN sources ON sources.id = source_id"
            " WHERE section NOT NULL AND section = 1 AND origin = ? ORDER BY digest",
            origin,
        )
        return [
            AttachedFile(row["file_name"], self._sources.read(row["digest"]))
            for row in (list(rows) if names else ())
            if (row["file_name"] or "").casefold() in names
        ]

    def damage(self, report: str | None = None) -> Iterator[tuple[str, str]]:
        """The damaged attachments of one report or of all, as a section's id and a message."""
        sql = f"SELECT * FROM attachments WHERE ? IS NULL OR source_id = {SOURCE_ID}"
        for row in self._connection.query(sql, report, report):
            if Content.of(row["content"]).digest != row["digest"]:
                sections = "SELECT id FROM submissions WHERE source_id = ? ORDER BY id"
                for section in self._connection.column(sections, row["source_id"]):
                    yield section, _DAMAGED.format_map(row)
