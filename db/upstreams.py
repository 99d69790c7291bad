"""Upstream projects and their files. These stay out of git, which holds only submissions."""

import json
import zlib
from collections.abc import Iterable, Iterator

from mirror.db.connection import Tables
from mirror.values.analyses import Analyzer
from mirror.values.errors import MirrorError
from mirror.values.provenance import FileTerms, IndexedFile, Upstream, UpstreamFile
from mirror.values.submissions import Content

_FILES = "FROM upstream_files WHERE project = ?"


class Upstreams(Tables):
    def __iter__(self) -> Iterator[Upstream]:
        rows = self._connection.query(
            'SELECT name, url, "commit", unread,'
            " (SELECT count(license) FROM upstream_files WHERE project = name) AS files"
            " FROM upstreams ORDER BY name"
        )
        return iter([Upstream(**row) for row in rows])

    def rules(self) -> dict[str, str | None]:
        """The rules that each project's files were last read under."""
        return self._connection.mapping("SELECT name, rules FROM upstreams ORDER BY name")

    def location(self, name: str) -> str | None:
        row = self._connection.first("SELECT location FROM upstreams WHERE name = ?", name)
        return row["location"] if row else None

    def add(
        self,
        name: str,
        location: str,
        url: str | None,
        commit: str | None,
        files: Iterable[tuple[str, bytes | None]],
    ) -> None:
        """Replace the project of this name. A file with no bytes is counted as unread."""
        with self._connection.transaction():
            self.remove(name)
            self._connection.execute(
                "INSERT INTO upstreams VALUES (?, ?, ?, ?, 0, NULL)", name, location, url, commit
            )
            for path, content in files:
                if content is None:
                    sql = "UPDATE upstreams SET unread = unread + 1 WHERE name = ?"
                    self._connection.execute(sql, name)
                    continue
                self._connection.execute(
                    "INSERT INTO upstream_files (project, path, digest, content)"
                    " VALUES (?, ?, ?, ?)",
                    *(name, path, Content.of(content).digest, zlib.compress(content)),
                )

    def remove(self, name: str) -> None:
        with self._connection.transaction():
            self._connection.execute(
                f"DELETE FROM upstream_matches WHERE file_id IN (SELECT id {_FILES})", name
            )
            self._connection.execute(f"DELETE {_FILES}", name)
            self._connection.execute("DELETE FROM upstreams WHERE name = ?", name)

    def paths(self, name: str) -> dict[str, int]:
        """Each file's id."""
        return self._connection.mapping(f"SELECT path, id {_FILES} ORDER BY path", name)

    def describe(
        self, name: str, rules: str, files: Iterable[tuple[int, FileTerms, bytes]]
    ) -> None:
        """Keep each file's terms and fingerprints. Every source must then be matched again."""
        with self._connection.transaction():
            self._connection.execute("UPDATE upstreams SET rules = ? WHERE name = ?", rules, name)
            self._connection.execute("DELETE FROM analyses WHERE analyzer = ?", Analyzer.UPSTREAMS)
            for file_id, terms, fingerprints in files:
                self._connection.execute(
                    "UPDATE upstream_files SET license = ?, license_file = ?, copyrights = ?,"
                    " notice = ?, fingerprints = ? WHERE id = ?",
                    *(terms.license, terms.license_file, json.dumps(terms.copyrights)),
                    *(terms.notice, fingerprints, file_id),
                )

    def indexed(self, name: str) -> list[IndexedFile]:
        rows = self._connection.query(
            f"SELECT id, license, fingerprints, content AS compressed {_FILES}"
            " AND fingerprints != x'' ORDER BY path",
            name,
        )
        return [IndexedFile(**row) for row in rows]

    def file(self, file_id: int) -> UpstreamFile | None:
        row = self._connection.first(
            'SELECT project, url, "commit", path, digest, license, license_file, copyrights, notice'
            " FROM upstream_files JOIN upstreams ON name = project WHERE id = ?",
            file_id,
        )
        if row is None:
            return None
        row["copyrights"] = tuple(json.loads(row["copyrights"]))
        return UpstreamFile(**row)

    def read(self, file_id: int) -> bytes:
        sql = "SELECT content FROM upstream_files WHERE id = ?"
        try:
            return zlib.decompress(self._connection.value(sql, file_id))
        except zlib.error as error:
            raise MirrorError("An upstream file is damaged. Add its project again.") from error

    def content(self, project: str, path: str) -> bytes | None:
        sql = "SELECT id FROM upstream_files WHERE project = ? AND path = ?"
        row = self._connection.first(sql, project, path)
        return self.read(row["id"]) if row else None

    def copies(self, digest: str) -> list[str]:
        """The files with exactly these bytes, as `project:path`."""
        sql = "SELECT project, path FROM upstream_files WHERE digest = ? ORDER BY 1, 2"
        return [f"{row['project']}:{row['path']}" for row in self._connection.query(sql, digest)]

    def count_licenses(self, name: str) -> dict[str, int]:
        sql = f"SELECT license, count(*) AS n {_FILES} AND license NOT NULL GROUP BY 1"
        return self._connection.mapping(f"{sql} ORDER BY n DESC, 1", name)

    def count_matches(self, name: str) -> int:
        matched = f"SELECT source_id FROM upstream_matches WHERE file_id IN (SELECT id {_FILES})"
        sql = f"SELECT count(*) FROM submissions WHERE source_id IN ({matched})"
        return int(self._connection.value(sql, name))
