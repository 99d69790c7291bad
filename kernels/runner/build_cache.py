"""Builds kept from one command to the next. No kernel can read or write here. It needs no torch."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_MOST_BYTES = 2 << 30
_MOST_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class BuildCache:
    """A folder for each source and setting. A disk that fails only costs a compile."""

    folder: Path

    def read(self, source: bytes, setting: str) -> dict[str, bytes]:
        entry = self._entry(source, setting)
        with suppress(OSError):
            records = {path.name: path.read_bytes() for path in entry.iterdir()}
            os.utime(entry)
            return records
        return {}

    def write(self, source: bytes, setting: str, records: Mapping[str, bytes]) -> None:
        entry = self._entry(source, setting)
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Another command may be reading, so an entry appears whole or not at all.
            with tempfile.TemporaryDirectory(prefix=entry.name, dir=self.folder) as unfinished:
                for name, data in records.items():
                    Path(unfinished, name).write_bytes(data)
                Path(unfinished).rename(entry)
            self._trim()

    def forget(self, digests: Iterable[str]) -> None:
        """A build can quote its source, so it goes when that is taken down."""
        names = tuple(digest.removeprefix("sha256:") for digest in digests)
        with suppress(OSError):
            for entry in self.folder.iterdir():
                if entry.name.startswith(names):
                    shutil.rmtree(entry, ignore_errors=True)

    def _entry(self, source: bytes, setting: str) -> Path:
        digests = (hashlib.sha256(part).hexdigest() for part in (source, setting.encode()))
        return self.folder / "-".join(digests)

    def _trim(self) -> None:
        entries = sorted((entry.stat().st_mtime, entry) for entry in self.folder.iterdir())
        size = 0
        for used, entry in reversed(entries):
            size += sum(path.stat().st_size for path in entry.iterdir())
            if size > _MOST_BYTES or time.time() - used > _MOST_SECONDS:
                shutil.rmtree(entry, ignore_errors=True)


def users_cache() -> BuildCache | None:
    """None for a user with no home."""
    for root in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):  # noqa: PTH111
        if Path(root).is_absolute():
            return BuildCache(Path(root, "mirror", "builds"))
    return None
