"""Upstream projects and their files. These stay out of git, which holds only submissions."""

import json
import zlib
from collections.abc import Iterable, Iterator

from mirror.db.connection import Tables
from mirror.values.analyses import Analyzer
from mirror.values.errors import MirrorError
from mirror.values.licenses import NOASSERTION
from mirror.values.provenance import (
    FileTerms,
    IndexedFile,
    IndexedProject,
    ProjectFile,
    StoredFile,
    Upstream,
    UpstreamFile,
)
from mirror.values.submissions import Content

_FILES = "FROM upstream_files WHERE project = ?"
# Licence files have no fingerprints.
_PRESENT_CODE = "fingerprints NOT NULL AND revision IS NULL"
_OLDEST_FIRST = "ORDER BY revision IS NULL, id"


class Upstreams(Tables):
    def __iter__(self) -> Iterator[Upstream]:
        rows = self._connection.query(
            'SELECT name, url, "commit", unread, note,'
            f" (SELECT count(*) FROM upstream_files WHERE project = name AND {_PRESENT_CODE})"
            " AS files FROM upstreams ORDER BY name"
        )
        return iter([Upstream(**row) for row in rows])

    def rules(self) -> dict[str, str | None]:
        """The rules that each project's files were last read under."""
        return self._connection.mapping("SELECT name, rules FROM upstreams ORDER BY name")

    def urls(self) -> dict[str, str | None]:
        return self._connection.mapping("SELECT name, url FROM upstreams ORDER BY name")

    def location(self, name: str) -> str | None:
        row = self._connection.first("SELECT location FROM upstreams WHERE name = ?", name)
        return row["location"] if row else None

    def add(
        self,
        name: str,
        location: str,
        url: str | None,
        commit: str | None,
        note: str | None,
        files: Iterable[ProjectFile],
    ) -> None:
        """Replace the project of this name. Earlier versions of a file must come oldest first."""
        with self._connection.transaction():
            self.remove(name)
            self._connection.execute(
                "INSERT INTO upstreams VALUES (?, ?, ?, ?, 0, NULL, ?)",
                *(name, location, url, commit, note),
            )
            for path, content, revision, line_dates in files:
                if content is None:
                    sql = "UPDATE upstreams SET unread = unread + 1 WHERE name = ?"
                    self._connection.execute(sql, name)
                    continue
                self._connection.execute(
                    "INSERT INTO upstream_files (project, path, digest, content, revision,"
                    " line_dates) VALUES (?, ?, ?, ?, ?, ?)",
                    *(name, path, Content.of(content).digest, zlib.compress(content)),
                    *(revision, line_dates),
                )

    def remove(self, name: str) -> None:
        with self._connection.transaction():
            self._connection.execute(
                f"DELETE FROM upstream_matches WHERE file_id IN (SELECT id {_FILES})", name
            )
            self._connection.execute(f"DELETE {_FILES}", name)
            self._connection.execute("DELETE FROM upstreams WHERE name = ?", name)

    def stored(self, name: str) -> list[StoredFile]:
        sql = f"SELECT id, path, revision, digest {_FILES} {_OLDEST_FIRST}"
        return [StoredFile(**row) for row in self._connection.query(sql, name)]

    def without_findings(self, name: str) -> tuple[set[int], set[int]]:
        """The ids of the files whose fingerprints are empty, and of those with no licence."""
        column, sql = self._connection.column, f"SELECT id {_FILES} AND"
        empty = column(f"{sql} fingerprints = x''", name)
        return set(empty), set(column(f"{sql} license = ?", name, NOASSERTION))

    def searched(self, name: str) -> list[tuple[str, int]]:
        """The path and id of each version that sources are matched against, oldest first."""
        sql = f"SELECT path, id {_FILES} AND fingerprints NOT NULL {_OLDEST_FIRST}"
        return [(row["path"], row["id"]) for row in self._connection.query(sql, name)]

    def license_files(self, name: str) -> list[UpstreamFile]:
        sql = f"SELECT id {_FILES} AND fingerprints IS NULL AND revision IS NULL"
        rows = list(self._connection.query(f"{sql} AND license NOT NULL", name))
        return [file for row in rows if (file := self.file(row["id"]))]

    def describe(
        self, name: str, rules: str, files: Iterable[tuple[int, FileTerms, bytes | None]]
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

    def indexed(self, name: str, url: str | None) -> IndexedProject:
        rows = self._connection.query(
            "SELECT id, path, revision, license, license_file, fingerprints, line_dates,"
            f" content AS compressed {_FILES} AND fingerprints != x'' ORDER BY path, id DESC",
            name,
        )
        return IndexedProject(name, url, [IndexedFile(**row) for row in rows])

    def file(self, file_id: int) -> UpstreamFile | None:
        row = self._connection.first(
            'SELECT project, url, "commit", path, digest, license, license_file, copyrights,'
            " notice, revision FROM upstream_files JOIN upstreams ON name = project WHERE id = ?",
            file_id,
        )
        if row is None:
            return None
        row["copyrights"] = tuple(json.loads(row["copyrights"]))
        if revision := row.pop("revision"):
            row |= {"commit": revision, "is_earlier": True}
        return UpstreamFile(**row)

    def other_terms(
        self, name: str, path: str, license_file: str | None
    ) -> list[tuple[str, list[str]]]:
        """The licence and holders of each stored version of a file, and of its licence file."""
        sql = f"SELECT DISTINCT license, copyrights {_FILES} AND path IN (?, ?)"
        rows = self._connection.query(f"{sql} AND license NOT NULL", name, path, license_file)
        return [(row["license"], json.loads(row["copyrights"])) for row in rows]

    def read(self, file_id: int) -> bytes:
        sql = "SELECT content FROM upstream_files WHERE id = ?"
        try:
            return zlib.decompress(self._connection.value(sql, file_id))
        except zlib.error as error:
            raise MirrorError("An upstream file is damaged. Add its project again.") from error

    def content(self, file: UpstreamFile) -> bytes | None:
        sql = f"SELECT id {_FILES} AND path = ? AND digest = ?"
        row = self._connection.first(sql, file.project, file.path, file.digest)
        return self.read(row["id"]) if row else None

    def copies(self, digest: str) -> list[str]:
        """The files that have exactly these bytes in any stored version, as `project:path`."""
        sql = "SELECT DISTINCT project, path FROM upstream_files WHERE digest = ? ORDER BY 1, 2"
        return [f"{row['project']}:{row['path']}" for row in self._connection.query(sql, digest)]

    def count_licenses(self, name: str) -> dict[str, int]:
        sql = f"SELECT license, count(*) AS n {_FILES} AND {_PRESENT_CODE} GROUP BY 1"
        return self._connection.mapping(f"{sql} ORDER BY n DESC, 1", name)

    def count_earlier_licenses(self, name: str) -> dict[str, int]:
        sql = f"SELECT license, count(DISTINCT path) AS n {_FILES} AND fingerprints NOT NULL"
        return self._connection.mapping(
            f"{sql} AND revision NOT NULL GROUP BY 1 ORDER BY n DESC, 1", name
        )

    def count_matches(self, name: str) -> int:
        matched = f"SELECT source_id FROM upstream_matches WHERE file_id IN (SELECT id {_FILES})"
        sql = f"SELECT count(*) FROM submissions WHERE source_id IN ({matched})"
        return int(self._connection.value(sql, name))
