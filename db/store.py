"""The store's folder: opening it, creating it, and the lock that allows one import at a time."""

import fcntl
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from mirror.db.alignments import Alignments
from mirror.db.attachments import Attachments
from mirror.db.columns import Columns
from mirror.db.connection import Connection
from mirror.db.curations import Curations
from mirror.db.findings import Findings
from mirror.db.integrity import Integrity
from mirror.db.keys import Keys
from mirror.db.layout import (
    DATABASE,
    LOCK,
    REPAIR_ADVICE,
    REPOSITORY,
    SET_ASIDE,
    TOMBSTONES,
    has_content,
)
from mirror.db.lineage import Lineage
from mirror.db.listings import Boards, Listings
from mirror.db.problems import Problems
from mirror.db.rankings import Rankings
from mirror.db.ranks import Ranks
from mirror.db.read_only import connect_read_only, is_read_only
from mirror.db.receipts import Receipts
from mirror.db.repairs import Repairs
from mirror.db.repository import Repository, require_git
from mirror.db.runs import run_from_row, run_to_row
from mirror.db.salvage_database import salvage_database
from mirror.db.schema import FORMAT_VERSION, RUN_REPORT
from mirror.db.search import Search
from mirror.db.signs import Signs
from mirror.db.sources import Sources
from mirror.db.submissions import Submissions
from mirror.db.takedowns import Takedowns
from mirror.db.tombstone_files import TombstoneFiles
from mirror.db.upstreams import Upstreams
from mirror.db.verdicts import Verdicts
from mirror.db.words import Words
from mirror.values.errors import MirrorError
from mirror.values.references import Reference
from mirror.values.runs import Run
from mirror.values.submissions import Submission


class Store:
    """Reading, local runs, curations and keys need no lock. Other writes need `Store.writing`."""

    def __init__(self, home: Path, connection: Connection) -> None:
        self.home = home
        self._connection = connection
        self.tombstone_files = TombstoneFiles(connection, home)
        self.sources = Sources(connection, home / REPOSITORY, self.tombstone_files.forgotten)
        self.submissions = Submissions(connection, self.sources)
        self.problems = Problems(connection, self.sources)
        self.attachments = Attachments(connection, self.sources)
        self.listings, self.boards = Listings(connection), Boards(connection)
        self.ranks, self.rankings = Ranks(connection), Rankings(connection)
        self.search, self.words = Search(connection), Words(connection, self.sources)
        self.findings, self.signs = Findings(connection), Signs(connection)
        self.lineage, self.alignments = Lineage(connection), Alignments(connection)
        self.upstreams = Upstreams(connection)
        self.curations, self.columns = Curations(connection), Columns(connection)
        self.keys = Keys(connection, home)
        self.receipts = Receipts(connection, self.keys)
        self.takedowns = Takedowns(connection, self.sources, self.lineage, self.words)
        self.integrity = Integrity(connection, self.sources)
        self.repairs = Repairs(connection, self.sources)
        self.verdicts = Verdicts(connection)

    @property
    def is_read_only(self) -> bool:
        return self._connection.is_read_only

    @classmethod
    def open(cls, home: Path, after_migration: Callable[["Store"], None] | None = None) -> Self:
        """Open an existing store, and bring an older format up to date.

        `after_migration` ranks the claims that a migration marked, since `db` lacks the rules.
        """
        finish = after_migration and _Finish(home, after_migration)
        with _explained(home):
            if _has_database(home):
                connection = _connect(home, finish)
                if connection.is_outdated:
                    with _locked(home, on_wait=lambda: None):
                        connection.migrate()
                        TombstoneFiles(connection, home).save()
                if connection.format_version:
                    store = cls(home, connection)
                    if finish and not store.is_read_only and store.submissions.with_stale_claims(1):
                        with _locked(home, on_wait=lambda: None):
                            finish(connection)
                    return store
                connection.close()
            _require_no_content(home)
        raise no_store(home)

    @classmethod
    def open_or_create(cls, home: Path) -> Self:
        """For a write that needs no lock, and so does not wait for an import."""
        with _explained(home):
            if not (home / DATABASE).is_file():
                with cls.writing(home):
                    pass
        return cls.open(home)

    @classmethod
    @contextmanager
    def writing(cls, home: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[Self]:
        """Open or create a store as its only writer. `on_wait` is called if it must wait."""
        with _explained(home), _writer(home, on_wait):
            repository = Repository(home / REPOSITORY)
            if not _has_database(home):
                _require_no_content(home)
            with closing(cls(home, _connect(home))) as store:
                # The format version is set last, so a store that was half made is made again.
                if not store._connection.format_version:
                    _require_no_content(home)
                    repository.create()
                repository.require_folder()
                store._connection.migrate()
                store._connection.prepare_for_writing()
                if store.tombstone_files.forgotten():
                    raise MirrorError(
                        f"The store at {home} is damaged: {DATABASE} lacks a takedown that "
                        f"{TOMBSTONES} records. {REPAIR_ADVICE}"
                    )
                repository.sweep()
                store.tombstone_files.save()
                yield store
                store.tombstone_files.save()

    @classmethod
    @contextmanager
    def repairing(cls, home: Path, on_wait: Callable[[], None]) -> Iterator[tuple[Self, bool]]:
        """Open a store in any state as its only writer. Also, whether its database was replaced."""
        with _explained(home), _writer(home, on_wait):
            for leftover in (home / SET_ASIDE).glob("work-*"):
                shutil.rmtree(leftover)
            try:
                was_replaced = salvage_database(home)
                with closing(cls(home, _connect(home))) as store:
                    store._connection.prepare_for_writing()
                    store.sources.repository.sweep()
                    yield store, was_replaced
            finally:
                with suppress(OSError):  # It stays if anything is in it.
                    (home / SET_ASIDE).rmdir()

    @contextmanager
    def lock_if_free(self) -> Iterator[bool]:
        """Whether it got the writer's lock, for work that can as well be left undone."""
        with ExitStack() as stack:
            is_locked = False
            with suppress(OSError):
                if not self.is_read_only:
                    lock = stack.enter_context((self.home / LOCK).open("a"))
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    is_locked = True
            yield is_locked

    def reference(self, submission: Submission) -> Reference | None:
        """The problem that it came with, unless that was taken down. May raise DamagedError."""
        return self.problems.of(submission)

    def add_run(self, submission_id: str, run: Run) -> None:
        self.add_shared_run([submission_id], run)

    def add_shared_run(self, submission_ids: Sequence[str], run: Run) -> None:
        """Add one run to all these submissions or to none, so a resumed batch repeats nothing."""
        row = run_to_row(run)
        rows = [{"submission_id": submission_id, **row} for submission_id in submission_ids]
        with self._connection.transaction():
            self._connection.insert("runs", rows)
            # Its source may have been taken down while it ran.
            if run.content_digest and self.takedowns.tombstone(run.content_digest):
                self.takedowns.scrub_runs()

    def runs(self, submission_id: str) -> list[Run]:
        """The runs that count, oldest first. One that two trusted keys signed appears twice."""
        return [
            replace(run, key=self.keys.counts_as(self.keys.voucher(run.runner)))
            for run in self._runs("counted_runs", submission_id)
        ]

    def all_runs(self, submission_id: str) -> list[Run]:
        """Including the runs of keys that are not trusted, which must not count as evidence."""
        return self._runs("runs", submission_id)

    def runs_over(self, report_id: str) -> list[tuple[str, Run]]:
        """The runs over a benchmark report's shapes, oldest first, each with its kernel's id."""
        rows = self._connection.query(
            f"SELECT * FROM counted_runs WHERE {RUN_REPORT} = ? AND seconds IS NULL"
            " ORDER BY started",
            report_id,
        )
        return [(row["submission_id"], run_from_row(row)) for row in rows]

    def run_subjects(self) -> list[str]:
        """The ids of the submissions that have a run that counts."""
        return self._connection.column("SELECT DISTINCT submission_id FROM counted_runs ORDER BY 1")

    def close(self) -> None:
        self.sources.close()
        self._connection.close()

    def _runs(self, table: str, submission_id: str) -> list[Run]:
        """A file that has moved leaves behind its runs on other boards."""
        sql = (
            f"SELECT * FROM {table} AS run WHERE submission_id = ?1 AND NOT EXISTS"
            " (SELECT 1 FROM submissions WHERE id = ?1 AND number IS NULL AND board != run.board)"
            " ORDER BY started, id"
        )
        return [run_from_row(row) for row in self._connection.query(sql, submission_id)]


@dataclass(frozen=True)
class _Finish:
    """Unlike a `partial`, it equals another with the same arguments."""

    home: Path
    step: Callable[[Store], None]

    def __call__(self, connection: Connection) -> None:
        self.step(Store(self.home, connection))


def no_store(home: Path) -> MirrorError:
    return MirrorError(
        f"There is no store at {home}. Make one with `mirror import FILE`, "
        "or point to an existing one with --home or MIRROR_HOME."
    )


def _has_database(home: Path) -> bool:
    """SQLite would take an empty file for a new database, and delete the log beside it."""
    return (home / DATABASE).is_file() and (home / DATABASE).stat().st_size > 0


def _require_no_content(home: Path) -> None:
    if has_content(home):
        raise MirrorError(
            f"The store at {home} is damaged: {DATABASE} is missing or empty. Restore that file "
            "from a backup if you have one. Then run `mirror repair`."
        )


def _connect(home: Path, finish: _Finish | None = None) -> Connection:
    path = home / DATABASE
    is_fixed = path.exists() and is_read_only(path)
    connection = connect_read_only(path, finish) if is_fixed else Connection(path)
    if (version := connection.format_version) > FORMAT_VERSION:
        connection.close()
        raise MirrorError(
            f"The store at {home} has format {version}, which is newer than this mirror's "
            f"format {FORMAT_VERSION}. Upgrade kernel-mirror."
        )
    return connection


@contextmanager
def _writer(home: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    require_git()
    home.mkdir(parents=True, exist_ok=True)
    if (home / DATABASE).exists() and is_read_only(home / DATABASE):
        raise MirrorError(f"The store at {home} is read-only. To change it, work on a copy.")
    with _locked(home, on_wait):
        yield


@contextmanager
def _locked(home: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    # The operating system drops this lock when its holder dies, so it cannot go stale.
    with (home / LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _explained(home: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise MirrorError(f"Cannot make a store at {home}: a file is in the way.") from error
    except OSError as error:
        raise MirrorError(f"Cannot use the store at {home}: {error.strerror}.") from error
