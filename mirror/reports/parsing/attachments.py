"""The files behind `--attach`. A path that a report gives is never opened."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from mirror.db.projects import path_text
from mirror.readers.cells.code import read_source_file
from mirror.reports.parsing.documents import MAX_BYTES
from mirror.values.benchmarks import AttachedFile
from mirror.values.errors import MirrorError

MAX_TOTAL_BYTES = 16 * 2**20
MAX_FILES = 500


def base_name(path: str) -> str:
    return PurePosixPath(path).name.casefold()


def read_attachments(paths: Sequence[Path], cites: Collection[str]) -> tuple[AttachedFile, ...]:
    """Each file that is named, and from a folder those with a name that the report cites."""
    wanted = set(map(base_name, cites))
    files: dict[AttachedFile, None] = {}
    total = 0
    for name, path in (listed for given in paths for listed in _listed(given, wanted)):
        content = read_source_file(path, MAX_BYTES)
        files[AttachedFile(name, content)] = None
        if (total := total + len(content)) > MAX_TOTAL_BYTES or len(files) > MAX_FILES:
            limits = f"{MAX_FILES} files and {MAX_TOTAL_BYTES >> 20} MiB"
            raise MirrorError(f"Cannot attach {path}: the limit for one report is {limits}.")
    return tuple(files)


def _listed(given: Path, wanted: Collection[str]) -> Iterator[tuple[str, Path]]:
    """A name starts with its folder's, which tells `before/stats.csv` from `after/stats.csv`."""
    given = Path(os.path.abspath(given))  # noqa: PTH100 (drops "..", and follows no link)
    if not given.is_dir():
        yield path_text(Path(given.parent.name, given.name)), given
        return
    for folder, subfolders, names in os.walk(given):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names) if name.casefold() in wanted):
            # A link in someone's repository could lead to any file of the user's.
            if path.is_file() and not path.is_symlink():
                yield path_text(path.relative_to(given.parent)), path
