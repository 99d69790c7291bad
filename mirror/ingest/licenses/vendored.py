"""Folders that hold other people's code, which a licence file above them may not cover."""

import re
from pathlib import PurePosixPath

from mirror.ingest.licenses.nearest import Cover, folder_of
from mirror.readers.records import quote

SUBMODULES = ".gitmodules"

# These are searched for in a name's words, in lower case with one space between them.
_VENDORED = re.compile(
    r"\b(?:(?:third|3rd) ?part(?:y|ies)|vendor(?:s|ed)?|extern(?:als?)?|submodules?|subprojects"
    r"|deps|dependencies|(?:site|dist) packages|node modules|upstream|borrowed|copied|bundled"
    r"|crawl(?:ed)?|scraped|corpus|collected|download(?:s|ed))\b|^(?:ext|imported)$"
)
_DATASET = re.compile(r"data|datasets?")
# In a library, `reference` or `others` is a part of the project.
_COLLECTED = re.compile(
    r"\b(?:others|winners?|winning|competitors?|contestants?|participants?|opponents?|community"
    r"|contrib|refs?|references?|starters?|inspiration|forks?|top \d+"
    r"|(?:top|other|public|their) (?:submissions?|solutions?|kernels?|entries|people|teams?))\b"
)
_CONTEST = re.compile(r"\b(?:competitions?|contests?|leaderboards?)\b")
_OWN_WORK = {"submission", "solution", "kernel", "main", "v"}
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
        elif _is_vendored(folder) or (not is_library and _is_collected(folder, file)):
            kind = "seems to hold other people's code"
        else:
            continue
        return f"the folder {quote(str(folder), 200)} {kind}, and has no licence file of its own"
    return None


def _is_vendored(folder: PurePosixPath) -> bool:
    return bool(_VENDORED.search(_words(folder.name)) or _DATASET.fullmatch(str(folder).lower()))


def _is_collected(folder: PurePosixPath, file: PurePosixPath) -> bool:
    """A contest's entries are often saved under their authors' names, and one's own is not."""
    name = _words(folder.name)
    usual = _OWN_WORK.union(_words(str(file.parent)).split())
    is_named_oddly = not any(word in usual for word in re.findall("[a-z]+", _words(file.stem)))
    return bool(_COLLECTED.search(name) or (_CONTEST.search(name) and is_named_oddly))


def _words(name: str) -> str:
    return " ".join(re.findall(r"3rd|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()
