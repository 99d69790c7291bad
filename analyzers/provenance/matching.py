"""What the workers run for upstream projects: reading their files, and finding them in sources."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from mirror.analyzers.licenses.compatibility import is_permissive
from mirror.analyzers.provenance.alignment import LexedCode, Stretch
from mirror.analyzers.provenance.citations import find_citations
from mirror.analyzers.provenance.fragments import (
    ProjectIndex,
    Search,
    fingerprints,
    is_copy,
    is_edited_copy,
    is_short_copy,
)
from mirror.analyzers.provenance.line_dates import dates_of
from mirror.analyzers.provenance.links import Link, folders_of, read_link
from mirror.analyzers.provenance.relicensing import divide
from mirror.analyzers.provenance.strictness import strictness
from mirror.analyzers.provenance.terms import own_terms
from mirror.values.licenses import NOASSERTION
from mirror.values.provenance import FileTerms, IndexedFile, IndexedProject, UpstreamMatch

_MOST_MOVED = 3


def read_file(path_and_content: bytes) -> tuple[FileTerms, bytes]:
    """A file's own terms and its fingerprints. A NUL ends the path."""
    path, _, content = path_and_content.partition(b"\0")
    return own_terms(path.decode(), content), fingerprints(content)


class Matcher:
    """Each project is searched separately, since the same code may have other terms in another."""

    def __init__(self, projects: Sequence[IndexedProject]) -> None:
        self._projects = projects

    def __call__(self, source: bytes) -> tuple[UpstreamMatch, ...]:
        code = LexedCode(source)
        links = [link for cited in find_citations(source) if (link := read_link(cited.target))]
        return tuple(match for project in self._ready for match in project.matches(code, links))

    @cached_property
    def _ready(self) -> list["_Project"]:
        return list(map(_Project, self._projects))


class _Project:
    def __init__(self, project: IndexedProject) -> None:
        self._name, self._url = project.name, project.url
        # Code that two files hold may be had under either's terms, so the freer ones go first.
        self._files = files = sorted(
            project.files, key=lambda file: (strictness(file.license), file.revision is not None)
        )
        self._index = ProjectIndex(
            [file.fingerprints for file in files],
            lambda place: zlib.decompress(files[place].compressed),
        )
        self._versions: dict[str, list[int]] = defaultdict(list)
        self._folders: dict[str, list[int]] = defaultdict(list)
        for place, file in enumerate(files):
            self._versions[file.path].append(place)
            for folder in folders_of(file.path):
                self._folders[folder].append(place)
        self._known = {*self._versions, *self._folders}

    def matches(self, code: LexedCode, links: Sequence[Link]) -> Iterator[UpstreamMatch]:
        search = Search(self._index, code)
        found = [*search.stretches(is_copy)]
        paths = {link.path_in(self._known) for link in links if link.is_to(self._name, self._url)}
        # The most exact link goes first.
        for path in sorted((path for path in paths if path is not None), reverse=True):
            found += self._cited(search, path)
        for place, stretch in found:
            freer = (
                (other, self._index.code(other)) for other in self._freer(search, place, stretch)
            )
            for owner, part in divide(code, place, stretch, freer):
                file = self._files[owner]
                yield UpstreamMatch(
                    file.id,
                    *part.lines,
                    *part.target_lines,
                    part.share,
                    *dates_of(file.line_dates, part.target_lines),
                    needs_citation=not is_copy(stretch),
                )

    def _cited(self, search: Search, path: str) -> Iterator[tuple[int, Stretch]]:
        """The fewer files a link points to, the less it takes to show that they were copied."""
        if path not in self._versions:
            yield from search.stretches(is_edited_copy, among=self._folders.get(path, []))
        # The strictest version goes first, so that what it alone has is not lost in a freer one.
        for place in reversed(self._versions.get(path, [])):
            yield from search.in_file(place, is_short_copy)

    def _freer(self, search: Search, place: int, stretch: Stretch) -> list[int]:
        """The files of other commits that may have this stretch under a freer licence."""
        file = self._files[place]
        if is_permissive(file.license):
            return []
        moved = [
            other
            for other in search.holders(stretch)
            if _is_freer(self._files[other], file) and _share_terms(self._files[other], file)
        ]
        versions = (at for at in self._versions[file.path] if _is_freer(self._files[at], file))
        return sorted({*versions, *moved[:_MOST_MOVED]})


def _is_freer(other: IndexedFile, file: IndexedFile) -> bool:
    return other.revision != file.revision and strictness(other.license) < strictness(file.license)


def _share_terms(other: IndexedFile, file: IndexedFile) -> bool:
    """Whether both have their folder's licence. A file with its own may be someone else's work."""
    if file.license_file and other.license_file:
        return PurePosixPath(file.license_file).parent == PurePosixPath(other.license_file).parent
    return file.license == NOASSERTION and file.revision is not None and other.revision is None
