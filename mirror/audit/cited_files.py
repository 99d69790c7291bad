"""The upstream file that a link in a source points to."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property

from mirror.analyzers.provenance.license_files import SILENT, LicenseFiles
from mirror.analyzers.provenance.links import Link, folders_of, read_link
from mirror.db.store import Store
from mirror.values.provenance import Citation, FileTerms, Origin, OriginKind, UpstreamFile

_SHORTEST_COMMIT = 7


class CitedFiles:
    def __init__(self, store: Store, file: Callable[[int], UpstreamFile | None]) -> None:
        self._store = store
        self._project = cache(lambda name: _Project(store, name, file))

    def origin(self, citation: Citation, matched: Sequence[UpstreamFile]) -> Origin:
        """Its `license` is None, since a link imposes none. `upstream` has that of the file."""
        link = read_link(citation.target) if self._urls else None
        names = (name for name, url in self._urls.items() if link and link.is_to(name, url))
        files = (self._project(name).file(link, matched) for name in names if link)
        file = next(filter(None, files), None)
        return Origin(
            kind=OriginKind.CITED,
            target=citation.target,
            lines=((citation.line, citation.line),),
            target_lines=(link.lines,) if file and link and link.lines else (),
            copyrights=file.copyrights if file else (),
            upstream=file,
            note=citation.text,
        )

    @cached_property
    def _urls(self) -> dict[str, str | None]:
        return self._store.upstreams.urls()


class _Project:
    def __init__(self, store: Store, name: str, file: Callable[[int], UpstreamFile | None]) -> None:
        self._name, self._file = name, file
        self._versions: dict[str, list[int]] = defaultdict(list)
        for path, file_id in store.upstreams.searched(name):
            self._versions[path].append(file_id)
        folders = {folder for path in self._versions for folder in folders_of(path)}
        self._known = {*self._versions, *folders}
        self._texts = {text.path: text for text in store.upstreams.license_files(name)}
        self._license_files = LicenseFiles(
            {path: FileTerms(text.license, None, (), "") for path, text in self._texts.items()}
        )

    def file(self, link: Link, matched: Sequence[UpstreamFile]) -> UpstreamFile | None:
        """Of a file, the version at the link's commit, else the one matched, else the newest.

        Of a folder, the file in it that the source matches most, else its licence file.
        """
        if (path := link.path_in(self._known)) is None:
            return None
        versions = [file for file in map(self._file, self._versions.get(path, ())) if file]
        if link.place and len(link.place[0]) >= _SHORTEST_COMMIT:
            for file in versions:
                if file.commit and file.commit.startswith(link.place[0]):
                    return file
        for file in matched:
            if file.project == self._name and path in (file.path, *folders_of(file.path)):
                return file
        if versions:
            return versions[-1]
        terms = self._license_files.apply(f"{path}/_".lstrip("/"), SILENT)
        return self._texts.get(terms.license_file or "")
