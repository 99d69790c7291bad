"""Opens a database that cannot be written, as on a shared mount."""

import os
import shutil
import threading
from collections.abc import Callable
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from mirror.db.connection import Connection

_copying = threading.Lock()


def is_read_only(path: Path) -> bool:
    """SQLite also needs to write beside the file."""
    return not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def connect_read_only(path: Path, finish: Callable[[Connection], None] | None = None) -> Connection:
    """It changes no file of the store. An older format is migrated in a temporary copy.

    `finish` is then called on that copy. Only calls with an equal one share a copy.
    """
    log, index = (path.with_name(f"{path.name}-{suffix}") for suffix in ("wal", "shm"))
    has_log = log.is_file() and log.stat().st_size > 0
    # SQLite can read a log only through its index, which it cannot make here.
    if not has_log or index.is_file():
        connection = Connection(path, "mode=ro" if has_log else "immutable=1")
        if not connection.is_outdated:
            return connection
        connection.close()
    files = (path, log) if has_log else (path,)
    with _copying:
        folder = _migrated_copy(files, tuple(file.stat().st_mtime_ns for file in files), finish)
        return Connection(Path(folder.name) / path.name, "immutable=1")


# The site opens the store for each request. A folder is deleted when it leaves the cache.
@lru_cache(maxsize=1)
def _migrated_copy(
    files: tuple[Path, ...], _times: tuple[int, ...], finish: Callable[[Connection], None] | None
) -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="mirror-")
    for file in files:
        shutil.copyfile(file, Path(folder.name) / file.name)
    with closing(Connection(Path(folder.name) / files[0].name)) as connection:
        if connection.is_outdated:
            connection.migrate()
        if finish:
            finish(connection)
    return folder
