"""Copies of the tombstones outside SQLite, so that no single loss brings a source back."""

import codecs
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from mirror.db.connection import Connection
from mirror.db.layout import TOMBSTONES, tombstone_files
from mirror.db.lineage import unpack
from mirror.values.curation import Tombstone
from mirror.values.provenance import KeptRights, Remains, Sketch

_START = re.compile(rb'"tombstone"\s*:\s*\{')
_SNIFFED_BYTES = 300


@dataclass(frozen=True)
class SavedTombstone:
    """A row of `tombstones`, with the rows of `submissions` that it needs in another store."""

    digest: str
    date: str
    reason: str | None
    submission_id: str
    text_hash: int
    hashes: bytes
    first_written: bytes
    rights: str | None
    submissions: list[dict[str, str | int | None]]

    @property
    def kept(self) -> KeptRights:
        return msgspec.json.decode(self.rights or "{}", type=KeptRights)

    def removal(self, digest: str, submission_id: str) -> tuple[Tombstone, Remains]:
        """What takes down a stored source that has this text."""
        sketch = Sketch(self.text_hash, 0, unpack("I", self.hashes))
        first_written = frozenset(unpack("I", self.first_written))
        return (
            Tombstone(digest, datetime.fromisoformat(self.date), self.reason),
            Remains(digest, submission_id, sketch, first_written, self.kept),
        )


@dataclass(frozen=True)
class _Line:
    tombstone: SavedTombstone
    sha256: str


class TombstoneFiles:
    def __init__(self, connection: Connection, home: Path) -> None:
        self._connection = connection
        self._paths = tombstone_files(home)

    def saved(self) -> dict[str, SavedTombstone]:
        return {saved.digest: saved for path in self._paths for saved in read_tombstones(path)[0]}

    def forgotten(self) -> list[str]:
        """The digests that the files have and the database lacks, as after restoring a backup."""
        saved = self.saved()  # First, since a takedown writes the database before the files.
        return sorted(saved.keys() - set(self._connection.column("SELECT digest FROM tombstones")))

    def damaged(self) -> list[Path]:
        return [path for path in self._paths if read_tombstones(path)[1]]

    def save(self) -> None:
        """Add the database's tombstones. A saved one has a checksum, so it outranks the row."""
        saved = self.saved()
        for stored in stored_tombstones(self._connection):
            if stored.digest not in saved or saved[stored.digest].kept.is_provisional:
                saved[stored.digest] = stored
        content = b"".join(_line(saved[digest]) for digest in sorted(saved))
        for path in self._paths:
            old = path.read_bytes() if path.is_file() else b""
            if content != old and path.parent.is_dir():
                _replace(path, content)

    def restore(self, tombstones: Iterable[SavedTombstone]) -> None:
        """Put these in the database. First remove any stored source that has their text."""
        with self._connection.transaction():
            for saved in tombstones:
                row = {name: value for name, value in vars(saved).items() if name != "submissions"}
                self.restore_submissions(saved)
                changes = ", ".join(f"{name} = excluded.{name}" for name in row)
                self._connection.insert("tombstones", [row], f"ON CONFLICT DO UPDATE SET {changes}")

    def restore_submissions(self, saved: SavedTombstone) -> None:
        columns = set(self._connection.column("SELECT name FROM pragma_table_info('submissions')"))
        with self._connection.transaction():
            for row in saved.submissions:
                known = {name: row[name] for name in row.keys() & columns - {"source_id"}}
                conflict = (
                    "ON CONFLICT DO UPDATE SET taken_down = excluded.taken_down"
                    " WHERE source_id IS NULL"
                )
                self._connection.insert("submissions", [known], conflict)


def stored_tombstones(connection: Connection) -> Iterator[SavedTombstone]:
    for row in list(connection.query("SELECT * FROM tombstones")):
        sql = "SELECT * FROM submissions WHERE taken_down = ? OR id = ? ORDER BY id"
        submissions = list(connection.query(sql, row["digest"], row["submission_id"]))
        with suppress(msgspec.ValidationError):  # A damaged row must not reach the files.
            yield msgspec.convert(row | {"submissions": submissions}, SavedTombstone)


def is_tombstone_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.name == TOMBSTONES or bool(_START.search(file.read(_SNIFFED_BYTES)))


def read_tombstones(path: Path) -> tuple[list[SavedTombstone], int]:
    """Those that match their checksum, and the number of lines that do not."""
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.is_file() else b""
    lines = [line for line in content.splitlines() if line.strip()]
    found = []
    for text in lines:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            line = msgspec.json.decode(text, type=_Line)
            if _checksum(line.tombstone) == line.sha256:
                found.append(line.tombstone)
    return found, len(lines) - len(found)


def _line(saved: SavedTombstone) -> bytes:
    return msgspec.json.encode(_Line(saved, _checksum(saved)), order="deterministic") + b"\n"


def _checksum(saved: SavedTombstone) -> str:
    """Of the values, since a tool that copies the line may space, order or escape it anew."""
    return hashlib.sha256(msgspec.json.encode(saved, order="deterministic")).hexdigest()


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
