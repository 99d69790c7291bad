"""Folders that hold other people's code, which a licence file above them may not cover."""

import re
from pathlib import PurePosixPath

from mirror.analyzers.licenses.folders import holds_others_code
from mirror.ingest.licenses.nearest import Cover, folder_of
from mirror.readers.records import quote

SUBMODULES = ".gitmodules"

_SUBMODULE_PATH = re.compile(rb'(?m)^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]+)')


def vendoring_doubt(
    path: str, cover: Cover, submodules: bytes | None, *, is_library: bool
) -> str | None:
    """`submodules` is the content of the project's SUBMODULES file."""
    file = PurePosixPath(path)
    declared = {
        PurePosixPath(found.strip().decode(errors="backslashreplace"))
        for found in _SUBMODULE_PATH.findall(submodules or b"")
    }
    for folder in reversed(file.parents):
        if folder_of(cover.path).is_relative_to(folder):
            continue
        if folder in declared:
            kind = "is a copy of a submodule"
        elif holds_others_code(folder, file, is_library=is_library):
            kind = "seems to hold other people's code"
        else:
            continue
        return f"the folder {quote(str(folder), 200)} {kind}, and has no licence file of its own"
    return None
