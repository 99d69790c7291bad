"""Folders whose names say that they hold other people's code."""

import re
from pathlib import PurePosixPath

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


def is_in_others_folder(path: str, *, is_library: bool) -> bool:
    file = PurePosixPath(path)
    return any(holds_others_code(folder, file, is_library=is_library) for folder in file.parents)


def holds_others_code(folder: PurePosixPath, file: PurePosixPath, *, is_library: bool) -> bool:
    return _is_vendored(folder) or (not is_library and _is_collected(folder, file))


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
