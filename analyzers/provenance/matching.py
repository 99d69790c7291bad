"""What the workers run for upstream projects: reading their files, and finding them in sources."""

import zlib
from collections.abc import Sequence
from functools import cached_property, partial

from mirror.analyzers.licenses.compatibility import PERMISSIVE
from mirror.analyzers.licenses.expressions import terms
from mirror.analyzers.provenance.alignment import LexedCode
from mirror.analyzers.provenance.fragments import ProjectIndex, fingerprints
from mirror.analyzers.provenance.terms import own_terms
from mirror.values.provenance import FileTerms, IndexedFile, UpstreamMatch


def read_file(path_and_content: bytes) -> tuple[FileTerms, bytes]:
    """A file's own terms and its fingerprints. A NUL ends the path."""
    path, _, content = path_and_content.partition(b"\0")
    return own_terms(path.decode(), content), fingerprints(content)


class Matcher:
    """Each project is searched separately, since the same code may have other terms in another."""

    def __init__(self, projects: Sequence[Sequence[IndexedFile]]) -> None:
        # Code that two files hold may be had under either's terms, so permissive ones go first.
        self._projects = [
            sorted(files, key=lambda file: not terms(file.license) <= PERMISSIVE)
            for files in projects
        ]

    def __call__(self, source: bytes) -> tuple[UpstreamMatch, ...]:
        code = LexedCode(source)
        return tuple(
            UpstreamMatch(files[place].id, *found.lines, *found.target_lines, found.share)
            for files, index in zip(self._projects, self._indexes, strict=True)
            for place, found in index.find(code)
        )

    @cached_property
    def _indexes(self) -> list[ProjectIndex]:
        return [
            ProjectIndex([file.fingerprints for file in files], partial(_content, files))
            for files in self._projects
        ]


def _content(files: Sequence[IndexedFile], place: int) -> bytes:
    return zlib.decompress(files[place].compressed)
