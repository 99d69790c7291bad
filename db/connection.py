"""The SQLite file, with its failures turned into errors that a user can act on."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from mirror.db.layout import REPAIR_ADVICE
from mirror.db.schema import FORMAT_VERSION, migrations
from mirror.values.errors import MirrorError

Row = dict[str, Any]
SOURCE_ID = "(SELECT id FROM sources WHERE digest = ?)"

_BUSY_SECONDS = 60
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Connection:
    def __init__(self, path: Path, read_only_by: str = "") -> None:
        """`read_only_by` is the parameter of SQLite's URI that keeps it from writing."""
        self._path, self.is_read_only = path, bool(read_only_by)
        uri = f"{path.absolute().as_uri()}?{read_only_by}"
        with self._explained():
            connection = sqlite3.connect(uri, timeout=_BUSY_SECONDS, uri=True)
            self._db = Database(connection, execute_plugins=False)
            self._db.execute("PRAGMA foreign_keys = ON")

    @property
    def format_version(self) -> int:
        """Zero until the first migrations have all been applied."""
        return int(self.value("PRAGMA user_version"))

    @property
    def is_outdated(self) -> bool:
        with self._explained():
            return 0 < self.format_version <= FORMAT_VERSION and bool(migrations.pending(self._db))

    def migrate(self) -> None:
        with self._explained():
            # With a write-ahead log, readers and the writer never block each other.
            self._db.enable_wal()
            migrations.apply(self._db)

    def prepare_for_writing(self) -> None:
        """A batch touches every page of the indexes on digests, so they have to fit in memory."""
        self._db.execute("PRAGMA cache_size = -100000")

    def query(self, sql: str, *parameters: object) -> Iterator[Row]:
        with self._explained():
            cursor = self._db.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            for values in cursor:
                yield dict(zip(names, values, strict=True))

    def first(self, sql: str, *parameters: object) -> Row | None:
        return next(self.query(sql, *parameters), None)

    def column(self, sql: str, *parameters: object) -> list[Any]:
        """The first column of every row."""
        with self._explained():
            return [values[0] for values in self._db.execute(sql, parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """The result of a query for one value, or None if there is no row."""
        return next(iter(self.column(sql, *parameters)), None)

    def version(self) -> Row | None:
        """It differs once anyone has written to the store, so it tells when to drop a cache."""
        return self.first("SELECT data_version, total_changes() FROM pragma_data_version")

    def mapping(self, sql: str, *parameters: object) -> dict[Any, Any]:
        """The second column of every row, by the first."""
        with self._explained():
            return dict(self._db.execute(sql, parameters))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Begin with a write: SQLite waits for other writers only before anything has been read."""
        with self._explained(), self._db.atomic():
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """All reads inside see one state. An unfinished query does that with no transaction."""
        with self._explained():
            cursor = self._db.execute("SELECT 1 FROM sqlite_master")
        try:
            yield
        finally:
            # A caller may drop its iterator after it has closed the store.
            with suppress(sqlite3.ProgrammingError):
                cursor.close()

    def execute(self, sql: str, *parameters: object) -> int:
        """Returns the id of the row that it inserted, if it did."""
        return self._db.conn.execute(sql, parameters).lastrowid or 0

    def execute_many(self, sql: str, rows: Iterable[Sequence[object] | Row]) -> None:
        self._db.conn.executemany(sql, rows)

    def insert(self, table: str, rows: Sequence[Mapping[str, object]], conflict: str = "") -> None:
        """Insert rows that share their keys, at four times the speed of `Table.insert_all`."""
        if rows:
            columns = ", ".join(f'"{name}"' for name in rows[0])
            values = ", ".join("?" * len(rows[0]))
            sql = f"INSERT INTO {table} ({columns}) VALUES ({values}) {conflict}"
            # Binding by position is quicker. With one name, `itemgetter` would give no tuple.
            cells = map(itemgetter(*rows[0]), rows)
            self._db.conn.executemany(sql, cells if len(rows[0]) > 1 else zip(cells))

    def write_if_free(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        """For rows that can be worked out again: it never waits, and a failure only loses them."""
        if self.is_read_only or not rows:
            return
        # A connection with a query under way cannot write once anyone else has.
        uri = f"{self._path.absolute().as_uri()}?mode=rw"
        with (
            suppress(sqlite3.DatabaseError, UnicodeDecodeError),
            closing(sqlite3.connect(uri, timeout=0, uri=True)) as connection,
            connection,
        ):
            connection.executemany(sql, rows)

    def erase_deleted(self) -> None:
        """Leave nothing of deleted rows in free pages, in unused space or in the log."""
        with self._explained():
            self._db.execute("VACUUM")
        if next(self.query("PRAGMA wal_checkpoint(TRUNCATE)"))["busy"]:
            raise MirrorError(
                f"Another program is reading {self._path}, so deleted rows are still on disk. "
                "Let it finish, and repeat the takedown."
            )

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # A bug in mirror, and not a fault of the store.
        # SQLite's message quotes a damaged schema, and Python may then fail to decode it.
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            is_damage = getattr(error, "sqlite_errorname", _DAMAGE[0]).startswith(_DAMAGE)
            advice = f" The store is damaged. {REPAIR_ADVICE}" if is_damage else ""
            raise MirrorError(f"Cannot use {self._path}: {error}.{advice}") from error


class Tables:
    """The base of each class that holds the queries on one subject."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection


def timestamp(moment: datetime) -> str:
    """Fixed-width UTC, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")
