"""The repository that a row says its code was taken from, and that repository's licence."""

import re

from mirror.analyzers.licenses.expressions import conjunction, normalise
from mirror.readers.cells.typed import Cells
from mirror.readers.records import quote
from mirror.values.licenses import NOASSERTION
from mirror.values.submissions import Copy

#: Our name for each column, and then the names that public datasets give it.
_NAMES = {
    "repository": ("repo", "repo_name", "repo_link"),
    "repository_license": ("repository_licence", "licenses", "licences"),
    "repository_path": ("path", "file"),
    "repository_commit": ("commit", "sha"),
}
REPOSITORY_COLUMNS = tuple(name for ours, theirs in _NAMES.items() for name in (ours, *theirs))

_UNNAMED = "an unnamed repository"
_MOST_LICENSES = 20
# A list comes as text from CSV: ["A", "B"] from JSON, ['A' 'B'] from NumPy and {A,B} from SQL.
_BETWEEN_LICENSES = re.compile(r"""[\[\]{}'",;|]""")


def named_copy(row: Cells) -> Copy | None:
    location, named = _first(row, "repository"), _licenses(row)
    if not (location or named):
        return None
    license, doubt = _one_license(named) if named else (None, None)
    return Copy(
        location or _UNNAMED,
        _first(row, "repository_path") or "",
        _first(row, "repository_commit"),
        license=license,
        license_doubt=doubt or (None if location else "the row does not name the repository"),
    )


def _first(row: Cells, ours: str) -> str | None:
    """Another dataset may use one of these names for something that is not text."""
    names = (ours, *(name for name in _NAMES[ours] if isinstance(row.raw(name), str)))
    return next(filter(None, map(row.word, names)), None)


def _licenses(row: Cells) -> list[str]:
    """From every such column, so that one cannot hide what another says."""
    cells = map(row.raw, ("repository_license", *_NAMES["repository_license"]))
    items = (item for cell in cells for item in (cell if isinstance(cell, list) else [cell]))
    parts = (part for item in items if item for part in _BETWEEN_LICENSES.split(str(item)))
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def _one_license(named: list[str]) -> tuple[str, str | None]:
    """With a doubt, unless the row names exactly one that is understood."""
    said = quote(", ".join(named), 200)
    found = [normalise(name) for name in named[:_MOST_LICENSES]]
    licenses = set(filter(None, found))
    if None in found or len(named) > _MOST_LICENSES:
        return NOASSERTION, f"the row gives the repository's licence as {said}, which is not SPDX"
    if len(licenses) > 1:
        doubt = f"the row lists several licences ({said}), and not which one covers this file"
        return normalise(conjunction(licenses)) or NOASSERTION, doubt
    return licenses.pop(), None
