"""The licence that a plain folder gives to a file."""

from functools import cache
from pathlib import Path

from mirror.db.projects import path_text
from mirror.ingest.licenses.nearest import LicenseTexts, is_license_text
from mirror.ingest.licenses.vendored import SUBMODULES, vendoring_doubt
from mirror.readers.cells.code import read_source_file
from mirror.values.errors import MirrorError
from mirror.values.submissions import Copy

_NO_HISTORY = "the folder has no history to show that the file's author chose the licence file"


class FolderLicenses:
    def __init__(self, root: Path, *, is_library: bool) -> None:
        self._root, self._is_library = root, is_library
        self._texts = LicenseTexts(lambda key: _read(Path(key)))
        self._listing = cache(self._license_files)
        self._submodules = _read(root / SUBMODULES)
        self.terms = self._texts.top_terms(self._listing)

    def licensed(self, copy: Copy) -> Copy:
        if (cover := self._texts.cover(copy.path, self._listing)) is None:
            return copy
        doubt = vendoring_doubt(copy.path, cover, self._submodules, is_library=self._is_library)
        return cover.on(copy, doubt or (None if self._is_library else _NO_HISTORY))

    def _license_files(self, folder: str) -> dict[str, str]:
        files = (path for path in (self._root / folder).glob("*") if not path.is_dir())
        paths = ((path_text(file.relative_to(self._root)), file) for file in files)
        return {path: str(file) for path, file in paths if is_license_text(path)}


def _read(path: Path) -> bytes | None:
    """A link is not followed out of its folder, since it could expose any private file."""
    try:
        is_inside = path.is_file() and path.resolve().parent == path.parent.resolve()
        return read_source_file(path) if is_inside else None
    except MirrorError:
        return None
