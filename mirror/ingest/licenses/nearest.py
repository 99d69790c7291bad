"""The licence file nearest above a path, in any tree of files."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import PurePosixPath

from mirror.analyzers.provenance.license_files import SILENT, LicenseFiles, is_license_file
from mirror.analyzers.provenance.terms import UNKNOWN, is_code, own_terms
from mirror.values.licenses import KERNELBOT_TERMS, NOASSERTION
from mirror.values.provenance import FileTerms
from mirror.values.submissions import MAX_COPYRIGHT_LENGTH, Copy

#: The terms of a repository whose licence file is not recognised, so a person has to read it.
UNREAD_TERMS = "LicenseRef-Unread-Repository-Licence"


#: From a folder, with "" for the top one, to a key for the bytes of each licence file in it.
Listing = Callable[[str], Mapping[str, str]]


@dataclass(frozen=True)
class Cover:
    """A licence file, and what it says."""

    license: str
    path: str
    key: str
    copyrights: tuple[str, ...]

    def on(self, copy: Copy, doubt: str | None) -> Copy:
        notices = "\n".join(self.copyrights) or None
        facts = replace(copy, license=self.license, license_file=self.path, copyright=notices)
        return replace(facts, license_doubt=doubt)


def folder_of(license_file: str) -> PurePosixPath:
    """The folder that a licence file applies to."""
    folder = PurePosixPath(license_file).parent
    return folder.parent if folder.name == "LICENSES" else folder


@lru_cache(maxsize=2**16)
def is_license_text(path: str) -> bool:
    return is_license_file(path) and not is_code(path)


class LicenseTexts:
    """Reads each licence file once. `read` gives a key's bytes, or None if it cannot."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        self._read = read
        self._terms = cache(self._read_terms)

    def cover(self, path: str, listing: Listing) -> Cover | None:
        above = ("/".join(folder.parts) for folder in PurePosixPath(path).parents)
        folders = (name for folder in above for name in (folder, f"{folder}/LICENSES".lstrip("/")))
        keys = {name: key for folder in folders for name, key in listing(folder).items()}
        # Were they all alike, this one would apply. It is named even if its neighbours disagree.
        nearest = LicenseFiles(dict.fromkeys(keys, UNKNOWN)).apply(path, SILENT).license_file
        if nearest is None:
            return None
        found = self._files(keys.items()).apply(path, SILENT)
        name = found.license_file or nearest
        return Cover(found.license, name, keys[name], found.copyrights)

    def top_terms(self, listing: Listing) -> str | None:
        """The licence that the top folder's licence files give to a source with no header."""
        if not (keys := listing("")):
            return None
        if any(self._terms(key).license == KERNELBOT_TERMS for key in keys.values()):
            return KERNELBOT_TERMS
        found = self._files(keys.items()).apply("submission.py", SILENT).license
        return UNREAD_TERMS if found == NOASSERTION else found

    def _files(self, keys: Iterable[tuple[str, str]]) -> LicenseFiles:
        return LicenseFiles({name: self._terms(key) for name, key in keys})

    def _read_terms(self, key: str) -> FileTerms:
        if (text := self._read(key)) is None:
            return UNKNOWN
        if b"researcher reciprocity license" in text[:300].lower():
            return replace(UNKNOWN, license=KERNELBOT_TERMS)
        terms = own_terms("LICENSE", text)
        return terms if len("\n".join(terms.copyrights)) <= MAX_COPYRIGHT_LENGTH else UNKNOWN
