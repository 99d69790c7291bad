"""The licence that a repository gave to one version of a file, at any time in its history."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from pathlib import PurePosixPath

from mirror.analyzers.licenses.compatibility import PERMISSIVE
from mirror.analyzers.licenses.expressions import is_custom, terms
from mirror.analyzers.provenance.links import owner_of
from mirror.db.history import Change, Commit, History
from mirror.ingest.licenses.holders import Holders
from mirror.ingest.licenses.membership import Projects
from mirror.ingest.licenses.nearest import Cover, LicenseTexts, folder_of, is_license_text
from mirror.ingest.licenses.vendored import SUBMODULES, vendoring_doubt
from mirror.readers.cells.code import MAX_SOURCE_BYTES
from mirror.readers.records import quote
from mirror.values.licenses import NOASSERTION
from mirror.values.submissions import Copy


class RepositoryLicenses:
    def __init__(self, history: History, location: str, *, is_library: bool) -> None:
        self._history, self._is_library = history, is_library
        self._owner = owner_of(location)
        self._read = partial(history.read, limit=MAX_SOURCE_BYTES)
        self._texts = LicenseTexts(self._read)
        self._listing = lru_cache(maxsize=4096)(self._license_files)
        self._holders = cache(Holders)
        self._is_involved = cache(self._holder_is_involved)
        self._first_of_path: dict[str, Change] = {}
        self._first_of_bytes: dict[str, Change] = {}
        #: The commits that brought each licence text, and those that changed each folder's.
        self._additions: dict[tuple[str, str], list[Commit]] = defaultdict(list)
        self._relicensings: dict[PurePosixPath, set[Commit]] = defaultdict(set)
        for change in history.changes:
            self._first_of_path.setdefault(change.path, change)
            self._first_of_bytes.setdefault(change.git_object, change)
            if is_license_text(change.path):
                self._additions[change.path, change.git_object].append(change.commit)
                self._relicensings[folder_of(change.path)].add(change.commit)

    def terms_at(self, commit: Commit) -> str | None:
        return self._texts.top_terms(partial(self._listing, commit.id))

    def licensed(self, copy: Copy, arrivals: Sequence[Change]) -> Copy:
        """`copy` with its licence. `arrivals` are the commits that gave its path those bytes."""
        covers: dict[Cover, Commit] = {}
        for commit in self._commits_holding(arrivals):
            if cover := self._cover(copy.path, commit):
                covers.setdefault(cover, commit)
        if not covers:
            return copy
        doubts = {cover: self._doubt(arrivals[0], cover, at) for cover, at in covers.items()}

        # A grant is not withdrawn by a later one. But a licence file that was put nearer to the
        # file says that the outer one was never meant for it.
        def rank(cover: Cover) -> tuple[int, bool, int]:
            return (
                -len(folder_of(cover.path).parts),
                bool(doubts[cover]),
                _strictness(cover.license),
            )

        best = min(covers, key=rank)
        return best.on(copy, doubts[best] or self._of_stranger(arrivals[0], best))

    def _commits_holding(self, arrivals: Sequence[Change]) -> Iterator[Commit]:
        """Each commit at which the version may have come under another licence, oldest first."""
        first = arrivals[0]
        commits = {change.commit for change in arrivals}
        for folder in PurePosixPath(first.path).parents:
            commits.update(self._relicensings.get(folder, ()))
        # A branch that was never merged cannot relicense a file of the default branch.
        is_published = first.commit.id in self._published
        for commit in sorted(commits, key=self._order.__getitem__):
            if self._order[commit] < self._order[first.commit]:
                continue
            is_heeded = commit.id in self._published or not is_published
            if is_heeded and self._history.object_at(commit.id, first.path) == first.git_object:
                yield commit

    def _cover(self, path: str, commit: Commit) -> Cover | None:
        return self._texts.cover(path, partial(self._listing, commit.id))

    def _license_files(self, commit: str, folder: str) -> dict[str, str]:
        entries = self._history.folder(commit, folder).items()
        paths = ((f"{folder}/{name}".lstrip("/"), entry) for name, entry in entries)
        return {
            path: entry.git_object
            for path, entry in paths
            if is_license_text(path) and not entry.is_folder
        }

    def _doubt(self, file: Change, cover: Cover, commit: Commit) -> str | None:
        listed = self._history.object_at(commit.id, SUBMODULES)
        submodules = self._read(listed) if listed else None
        doubt = vendoring_doubt(file.path, cover, submodules, is_library=self._is_library)
        return doubt or self._taken_over(file, cover, commit) or self._of_outsider(file, cover)

    def _taken_over(self, file: Change, cover: Cover, commit: Commit) -> str | None:
        """The owner of a fork can add a licence to other people's files, or replace theirs."""
        added = self._last_addition(cover, commit)
        origins = (file, self._first_of_path[file.path], self._first_of_bytes[file.git_object])
        for path, _, earlier, _ in dict.fromkeys(origins):
            if self._holders(cover.copyrights).include(earlier.author, added.author):
                continue
            before = self._cover(path, earlier)
            is_same = before is not None and _substance(before) == _substance(cover)
            if not (is_same or self._projects.accepts(earlier, added)):
                return (
                    f"{quote(added.author.name)} put the licence file over the work of "
                    f"{quote(earlier.author.name)}, whose project never took that up, as in a fork"
                )
        return None

    def _last_addition(self, cover: Cover, commit: Commit) -> Commit:
        """Not the first, since a fork can bring back a text that its project had replaced."""
        additions = self._additions[cover.path, cover.key]
        # Other merges only carry the text from one branch to another.
        deliberate = (
            added
            for added in reversed(additions)
            if self._order[added] <= self._order[commit]
            if added is commit or len(added.parents) < 2
        )
        return next(deliberate, additions[0])

    def _of_outsider(self, file: Change, cover: Cover) -> str | None:
        holders, additions = self._holders(cover.copyrights), self._additions[cover.path, cover.key]
        # A contestant's clone has the owner's URL too, so the owner vouches only for what it has.
        is_owners = holders.are_called(self._owner) and file.commit.id in self._published
        if is_owners or holders.include(file.commit.author):
            return None
        if not self._projects.accepts(additions[0], file.commit):
            return (
                f"the file was committed by {quote(file.commit.author.name)}, outside the project "
                "that wrote the licence file, as in a fork"
            )
        if self._published and not any(commit.id in self._published for commit in additions):
            return "the licence file is on a branch that was never merged"
        return None

    def _of_stranger(self, file: Change, cover: Cover) -> str | None:
        """A project's files can be copied without their history, licence file and all."""
        holders = self._holders(cover.copyrights)
        if self._is_library or holders.include(file.commit.author):
            return None
        if self._history.is_shallow:
            return "the clone is shallow, so it does not show who wrote the licence file"
        if holders and not self._is_involved(holders):
            return (
                f"the licence file's holder ({quote(cover.copyrights[0], 100)}) resembles neither "
                "a committer nor the repository's owner"
            )
        return None

    def _holder_is_involved(self, holders: Holders) -> bool:
        people = {commit.author for commit in self._history.commits.values()}
        return holders.are_called(self._owner) or any(map(holders.include, people))

    @cached_property
    def _projects(self) -> Projects:
        return Projects(self._history)

    @cached_property
    def _published(self) -> set[str]:
        found: set[str] = set()
        self._history.add_ancestors(found, self._history.mainline[:1])
        return found

    @cached_property
    def _order(self) -> dict[Commit, int]:
        return {commit: place for place, commit in enumerate(self._history.commits.values())}


def _strictness(license: str) -> int:
    if license == NOASSERTION:
        return 3
    return 0 if terms(license) <= PERMISSIVE else 1 + any(map(is_custom, terms(license)))


def _substance(cover: Cover) -> tuple[str, list[str]]:
    """What a licence file says, apart from its years."""
    return cover.license, re.findall(r"[^\W\d]+", " ".join(cover.copyrights).lower())
