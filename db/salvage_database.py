"""Replaces a damaged or missing database with a new one that has every row still readable."""

import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import msgspec

from mirror.db.connection import Connection, Row
from mirror.db.layout import DATABASE, SET_ASIDE
from mirror.db.runs import run_from_row
from mirror.db.schema import FORMAT_VERSION
from mirror.db.submissions import claim_from_row, submission_from_row
from mirror.db.tombstone_files import SavedTombstone
from mirror.db.verdicts import VERDICT_TABLES
from mirror.values.errors import MirrorError
from mirror.values.submissions import Copy

#: The tables that can be emptied, since they are filled again with no analysis.
DERIVED = (
    *VERDICT_TABLES,
    "alignments",
    "holders",
    "firsts",
    "standings",
    "rankings",
    "board_totals",
    "authors",
)

# These rows cannot be imported again, and they apply once their submission is back.
_AWAIT_SUBMISSION = ("runs", "curations", "tombstones")
_TYPES = {"TEXT": (str,), "INTEGER": (int,), "FLOAT": (int, float), "REAL": (int, float)}
_DECODERS: dict[str, Callable[[Row], object]] = {
    "submissions": lambda row: (
        submission_from_row(row | {"digest": None, "size": 0}),
        row["imported"] and datetime.fromisoformat(row["imported"]),
    ),
    "claims": claim_from_row,
    "copies": lambda row: msgspec.convert(row, Copy),
    "runs": lambda row: run_from_row(dict(row)),
    "tombstones": lambda row: msgspec.convert(row | {"submissions": []}, SavedTombstone).kept,
    "configs": lambda row: json.loads(row["settings"]),
    "kept_columns": lambda row: json.loads(row["value"]),
}
_UNREADABLE = (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError)
_HEADER_BYTES = 100
# After an unreadable row, this many ids are tried one by one before the steps begin to grow.
_SMALL_STEPS = 1000
_LAST_ID = 2**63 - 1


def salvage_database(home: Path) -> bool:
    """Returns whether it had to. The old files are kept. Call it with the store's lock."""
    path, aside = home / DATABASE, home / SET_ASIDE
    aside.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix="work-", dir=aside) as work:
        new, copy = Path(work) / "new.db", Path(work) / DATABASE
        with closing(Connection(new)) as empty:
            empty.migrate()
            if path.is_file() and path.stat().st_size and _is_sound(path, empty):
                return False
            tables = {table: _columns(empty, table) for table in _tables(empty)}
        old = [file for file in (path, home / f"{DATABASE}-wal") if file.is_file()]
        if old := [file for file in old if file.stat().st_size]:
            kept = mkdtemp(prefix="database-", dir=aside)
            for file in old:
                shutil.copy(file, kept)
                shutil.copy(file, work)
        if path in old:
            _copy_rows(copy, new, tables)
        for suffix in ("wal", "shm"):
            (home / f"{DATABASE}-{suffix}").unlink(missing_ok=True)
        new.replace(path)
    return True


def _is_sound(path: Path, empty: Connection) -> bool:
    schema = "SELECT name, sql FROM sqlite_master"
    # A changed byte in one of these would make writes fail, or leave the verdicts stale.
    of_cache = f"{schema} WHERE type = 'trigger' OR tbl_name LIKE 'verdict%'"
    applied = "SELECT name FROM _sqlite_migrations"
    is_newer = False
    with suppress(MirrorError, *_UNREADABLE), closing(Connection(path)) as old:
        version = old.format_version
        is_newer = version > FORMAT_VERSION and len(old.column(applied)) > len(
            empty.column(applied)
        )
        if not is_newer and old.column("PRAGMA integrity_check") == ["ok"]:
            if old.is_outdated:
                old.migrate()
            broken = set(old.column('SELECT "table" FROM pragma_foreign_key_check'))
            return (
                old.format_version == FORMAT_VERSION
                and empty.mapping(schema).keys() <= old.mapping(schema).keys()
                and empty.mapping(of_cache) == old.mapping(of_cache)
                and broken <= set(_AWAIT_SUBMISSION)
                and all(
                    _is_readable(old, table, _columns(empty, table)) for table in _tables(empty)
                )
            )
    if is_newer:
        raise MirrorError(f"{path} has format {version}, which is newer. Upgrade kernel-mirror.")
    return False


def _is_readable(connection: Connection, table: str, columns: dict[str, str]) -> bool:
    rows = connection.query(f"SELECT * FROM {table}")
    return _columns(connection, table) == columns and all(
        _is_valid(table, columns, row) for row in rows
    )


def _tables(connection: Connection) -> list[str]:
    names = connection.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    return [name for name in names if not name.startswith(("_", "sqlite_", "words", *DERIVED))]


def _columns(connection: Connection, table: str) -> dict[str, str]:
    return connection.mapping("SELECT name, type FROM pragma_table_info(?)", table)


def _is_valid(table: str, columns: dict[str, str], row: Row) -> bool:
    """SQLite has no checksums, so a changed byte shows only where it makes a value impossible."""
    for name, value in row.items():
        if value is not None and not isinstance(value, _TYPES.get(columns[name], object)):
            return False
    try:
        _DECODERS.get(table, len)(row)
    except (ValueError, TypeError, KeyError, msgspec.MsgspecError):
        return False
    return True


def _copy_rows(source: Path, target: Path, tables: dict[str, dict[str, str]]) -> None:
    with closing(_open_damaged(source, target)) as old, closing(sqlite3.connect(target)) as new:
        for table, columns in tables.items():
            for found in _rows(old, table):
                row = {name: value for name, value in found.items() if name in columns}
                if row and _is_valid(table, columns, dict.fromkeys(columns) | row):
                    names, marks = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
                    with suppress(sqlite3.IntegrityError):
                        new.execute(
                            f"INSERT INTO {table} ({names}) VALUES ({marks})", list(row.values())
                        )
        _drop_dangling(new)
        # Findings may be missing in part, and a verdict from the rest could be too soft.
        new.execute("UPDATE analyses SET rules_version = 0")
        new.commit()


def _open_damaged(path: Path, sound: Path) -> sqlite3.Connection:
    """Open our own copy of the file. If its header is at fault, it gets that of a sound one."""
    for is_mended in (False, True):
        connection = sqlite3.connect(path)
        try:
            # This lets SQLite read a file that is cut short, or whose schema is damaged in part.
            connection.execute("PRAGMA writable_schema = ON")
            connection.execute("SELECT count(*) FROM submissions NOT INDEXED WHERE 0").fetchall()
            break
        except _UNREADABLE:
            if is_mended:
                break
            connection.close()
            with sound.open("rb") as good, path.open("r+b") as file:
                header = bytearray(good.read(_HEADER_BYTES))
                header[28:32] = bytes(4)  # With no page count, SQLite goes by the file's size.
                file.write(header)
    return connection


def _rows(connection: sqlite3.Connection, table: str) -> Iterator[Row]:
    """Every row that can be read, skipping over damaged pages."""
    sql = f"SELECT rowid, * FROM {table} NOT INDEXED WHERE rowid >= ? ORDER BY rowid LIMIT ?"
    start, failures = 0, 0
    while start <= _LAST_ID:
        try:
            # One bad row fails its whole page of results, so after a failure rows come singly.
            cursor = connection.execute(sql, (start, 1 if failures else 100))
            rows = cursor.fetchall()
        except _UNREADABLE:
            start += failures and 1 + max(0, failures - _SMALL_STEPS) ** 6 // _SMALL_STEPS**2
            failures += 1
            continue
        if not rows:
            return
        names = [column[0] for column in cursor.description[1:]]
        yield from (dict(zip(names, row[1:], strict=True)) for row in rows)
        start, failures = max(start, rows[-1][0]) + 1, 0


def _drop_dangling(connection: sqlite3.Connection) -> None:
    connection.execute(
        "UPDATE submissions SET source_id = NULL WHERE source_id NOT IN (SELECT id FROM sources)"
    )
    sql = 'SELECT "table", rowid FROM pragma_foreign_key_check'
    while dangling := [row for row in connection.execute(sql) if row[0] not in _AWAIT_SUBMISSION]:
        for table, rowid in dangling:
            connection.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))
