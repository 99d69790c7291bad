"""The terms of each stored version of an upstream's files, and which versions are searched."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from mirror.analyzers.provenance.license_files import LicenseFiles
from mirror.analyzers.provenance.strictness import strictness
from mirror.analyzers.provenance.terms import is_code
from mirror.values.provenance import FileTerms, StoredFile

_WORD = re.compile(r"[^\W\d_]{2,}")
_OF_ANY_HOLDER = frozenset(
    {"spdx", "filecopyrighttext", "copyright", "all", "rights", "reserved", "present", "and", "the"}
    | {"inc", "ltd", "llc", "co", "corp", "corporation", "team", "authors", "contributors", "its"}
    | {"affiliates", "project", "labs", "ai", "of", "by", "com", "org", "gmail", "university"}
)


def describe(
    files: Sequence[StoredFile], read: Mapping[int, tuple[FileTerms, bytes]]
) -> Iterator[tuple[int, FileTerms, bytes | None]]:
    """Each file's id, terms and fingerprints, from what `read` says of the file alone.

    `files` are oldest first. A licence file has no fingerprints, nor has a version that adds
    nothing to a later one or cannot be relied on.
    """
    texts: dict[str | None, dict[str, FileTerms]] = defaultdict(dict)
    by_path: dict[str, list[StoredFile]] = defaultdict(list)
    for file in files:
        if is_code(file.path):
            by_path[file.path].append(file)
        else:
            texts[file.revision][file.path] = read[file.id][0]
            yield file.id, read[file.id][0], None
    trees = {key: LicenseFiles(texts[key]) for key in {file.revision for file in files}}
    for path, versions in by_path.items():
        later: list[tuple[StoredFile, FileTerms]] = []
        for file in reversed(versions):
            own, fingerprints = read[file.id]
            terms = trees[file.revision].apply(path, own)
            is_left_out = any(
                _repeats(file, terms, other, theirs, is_next=other is later[-1][0])
                or _is_corrected(terms, theirs, texts[other.revision])
                for other, theirs in later
            )
            yield file.id, terms, None if is_left_out else fingerprints
            later.append((file, terms))


def _repeats(
    file: StoredFile, terms: FileTerms, later: StoredFile, theirs: FileTerms, *, is_next: bool
) -> bool:
    if is_next and terms.license == theirs.license:
        return True
    return file.digest == later.digest and strictness(theirs.license) <= strictness(terms.license)


def _is_corrected(terms: FileTerms, later: FileTerms, later_texts: Mapping[str, FileTerms]) -> bool:
    """Whether the file later got stricter terms of its own, which may be its real owner's.

    The project's licence then never covered it. That is not so where the project's licence
    changed as well, or where both notices name one holder.
    """
    if strictness(later.license) <= strictness(terms.license) or _names(terms) & _names(later):
        return False
    if terms.license_file is None:
        return bool(later.copyrights)
    text = later_texts.get(terms.license_file)
    is_beside = later.license_file and _folder(later.license_file) == _folder(terms.license_file)
    return text is not None and text.license == terms.license and not is_beside


def _names(terms: FileTerms) -> set[str]:
    """The words that tell the holders from others."""
    return set(_WORD.findall(" ".join(terms.copyrights).lower())) - _OF_ANY_HOLDER


def _folder(path: str) -> PurePosixPath:
    return PurePosixPath(path).parent
