"""The periods in which a project's files had other terms, and each file as such a period left it.

A file's terms change with the licence files above it, or with its own header.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from mirror.analyzers.provenance.license_files import SILENT, LicenseFiles
from mirror.analyzers.provenance.terms import is_code
from mirror.values.licenses import NOASSERTION
from mirror.values.provenance import FileTerms
from mirror.values.timelines import DAY, Timeline

_SHORTEST_ERA, _SHORTEST_UNDONE_ERA = DAY, 30 * DAY
_MOST_ERAS = 8
_HEADER_BYTES = 4096
_LEGAL_LINE = re.compile(rb"(?im)^.*(?:licen[cs]e|\bgnu\b|redistribut|permission is|proprietary).*")
_YEAR_OR_LAYOUT = re.compile(rb"\d{4}|\W+")


class Era(NamedTuple):
    #: A licence, or the legal words of a header.
    terms: str
    #: The indexes of its commits.
    commits: range
    #: Whether these terms were gone so soon that they may have been there by mistake.
    is_slip: bool


class Eras:
    def __init__(self, timeline: Timeline, texts: Mapping[str, FileTerms]) -> None:
        """`texts` has the terms of each licence file that there ever was, by its git object."""
        self._timeline, self._texts = timeline, texts
        self._by_scope: dict[PurePosixPath, list[str]] = defaultdict(list)
        for path in timeline.versions:
            if not is_code(path):
                self._by_scope[_scope(PurePosixPath(path))].append(path)
        self._license_eras = cache(self._read_license_eras)
        #: Each licence that is passed over as a possible mistake, with the commit that brought it.
        self.slips: set[tuple[str, str]] = set()

    def earlier_files(self) -> list[tuple[str, str, str]]:
        """The commit, path and git object of each file to keep, oldest first."""
        timeline, kept = self._timeline, set[tuple[int, str]]()
        for path in filter(is_code, timeline.versions):
            above = self._license_files(path)
            for commit in self._last_commits(path, above)[-_MOST_ERAS:]:
                kept.update((commit, name) for name in (path, *above))
        return [
            (timeline.commits[commit].name, path, git_object)
            for commit, path in sorted(kept)
            if (git_object := timeline.object_at(path, commit))
        ]

    def _license_files(self, path: str) -> tuple[str, ...]:
        scopes = (PurePosixPath(path), *PurePosixPath(path).parents)
        return tuple(name for scope in scopes for name in self._by_scope.get(scope, ()))

    def _last_commits(self, path: str, above: tuple[str, ...]) -> list[int]:
        has_sidecar = f"{path}.license" in above
        place = path if has_sidecar else str(PurePosixPath(path).with_name("_"))
        eras = [*self._license_eras(place, above), *self._header_eras(path)]
        ends = {era.commits[-1] for era in eras} - {len(self._timeline.commits) - 1}
        return [
            commit
            for commit in sorted(ends)
            if self._timeline.object_at(path, commit)
            and not any(era.is_slip and commit in era.commits for era in eras)
        ]

    def _read_license_eras(self, path: str, above: tuple[str, ...]) -> list[Era]:
        timeline = self._timeline

        def license_at(commit: int) -> str:
            objects = {name: timeline.object_at(name, commit) for name in above}
            texts = {name: self._texts[found] for name, found in objects.items() if found}
            return LicenseFiles(texts).apply(path, SILENT).license

        starts = {0, *(version.start for name in above for version in timeline.versions[name])}
        eras = self._eras((start, license_at(start)) for start in sorted(starts))
        self.slips.update(
            (era.terms, timeline.commits[era.commits[0]].name)
            for era in eras
            if era.is_slip and era.terms != NOASSERTION
        )
        return eras

    def _header_eras(self, path: str) -> list[Era]:
        versions = [version for version in self._timeline.versions[path] if version.git_object]
        if len(versions) < 2:
            return []

        @cache
        def header(place: int) -> str:
            return _legal_words(self._timeline.read(versions[place].git_object or "") or b"")

        def changes(low: int, high: int) -> Iterator[int]:
            """By bisection, since a file may have thousands of versions and few headers."""
            if header(low) == header(high):
                return
            if high == low + 1:
                yield high
            else:
                yield from changes(low, middle := (low + high) // 2)
                yield from changes(middle, high)

        places = (0, *changes(0, len(versions) - 1))
        return self._eras((versions[place].start, header(place)) for place in places)

    def _eras(self, changes: Iterable[tuple[int, str]]) -> list[Era]:
        firsts = [next(run) for _, run in groupby(changes, key=lambda change: change[1])]
        stops = [*(start for start, _ in firsts[1:]), len(self._timeline.commits)]
        return [
            Era(terms, range(start, stop), self._is_slip(firsts, place))
            for place, ((start, terms), stop) in enumerate(zip(firsts, stops, strict=True))
        ]

    def _is_slip(self, firsts: Sequence[tuple[int, str]], place: int) -> bool:
        if place == len(firsts) - 1:
            return False
        (start, _), (stop, after) = firsts[place : place + 2]
        lasted = self._timeline.seconds_between(start, stop)
        if place and firsts[place - 1][1] == after:
            return stop == start + 1 or lasted < _SHORTEST_UNDONE_ERA
        return lasted < _SHORTEST_ERA


def _scope(license_file: PurePosixPath) -> PurePosixPath:
    """The file or folder that a licence file can apply to."""
    if license_file.suffix == ".license" and license_file.with_suffix("").suffix:
        return license_file.with_suffix("")
    folder = license_file.parent
    return folder.parent if folder.name.upper() == "LICENSES" else folder


def _legal_words(content: bytes) -> str:
    # A last line that is cut short would change with every edit above it.
    head = content[:_HEADER_BYTES].rpartition(b"\n")[0]
    return _YEAR_OR_LAYOUT.sub(b"", b"".join(_LEGAL_LINE.findall(head))).decode()
