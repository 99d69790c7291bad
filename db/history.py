"""Every revision of every file in someone's git repository, and who made it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from git import CommandError, Git

from mirror.db.isolated_git import git_error
from mirror.db.projects import open_repository, path_text, read_object
from mirror.values.errors import MirrorError

_CHANGE = re.compile(rb"\n?:\d+ (\d+) \w+ (\w+) [AMTD]")
_TREE_ENTRY = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)
_LARGEST_TREE = 2**24


class Person(NamedTuple):
    name: str
    email: str


@dataclass(frozen=True, eq=False)
class Commit:
    id: str
    parents: tuple[str, ...]
    author: Person
    committer: Person
    date: datetime | None


class Change(NamedTuple):
    """A commit gave a path these bytes. A merge does so for each parent that lacked them."""

    path: str
    git_object: str
    commit: Commit
    #: False for a symbolic link, a submodule and a deletion.
    is_file: bool


class Entry(NamedTuple):
    git_object: str
    is_file: bool
    is_folder: bool


class History:
    """Of every branch, or only of the one that is checked out."""

    def __init__(self, git: Git, name: str, *, every_branch: bool) -> None:
        self._git, self._name = git, name
        self._tree = lru_cache(maxsize=4096)(self._read_tree)
        self.head = self._commit_of("HEAD")
        self.commits: dict[str, Commit] = {}
        #: Oldest first.
        self.changes = list(self._log("--all" if every_branch else self.head))

    @cached_property
    def mainline(self) -> list[Commit]:
        """The default branch as it was published, newest first, without the sides of its merges."""
        published = self._commit_of("refs/remotes/origin/HEAD")
        name, line = published if published in self.commits else self.head, []
        while commit := self.commits.get(name):
            line.append(commit)
            name = commit.parents[0] if commit.parents else ""
        return line

    @cached_property
    def is_shallow(self) -> bool:
        return bool(self._git.rev_parse("--is-shallow-repository") == "true")

    def add_ancestors(self, found: set[str], commits: Iterable[Commit]) -> None:
        """Add these commits, and all that they build on, to the ids in `found`."""
        pending = [commit.id for commit in commits]
        while pending:
            if (name := pending.pop()) not in found and name in self.commits:
                found.add(name)
                pending += self.commits[name].parents

    def read(self, git_object: str, limit: int) -> bytes | None:
        return read_object(self._git, git_object, limit)

    def folder(self, commit: str, path: str) -> dict[str, Entry]:
        """The entries of a folder at a commit. The top folder is ""."""
        entries = self._tree(f"{commit}^{{tree}}")
        for name in filter(None, path.split("/")):
            entry = entries.get(name)
            entries = self._tree(entry.git_object) if entry and entry.is_folder else {}
        return entries

    def object_at(self, commit: str, path: str) -> str | None:
        folder, _, name = path.rpartition("/")
        entry = self.folder(commit, folder).get(name)
        return entry.git_object if entry and entry.is_file else None

    def _read_tree(self, git_object: str) -> dict[str, Entry]:
        entries = _TREE_ENTRY.findall(self.read(git_object, _LARGEST_TREE) or b"")
        return {
            _text(name): Entry(raw.hex(), mode.startswith(b"100"), mode == b"40000")
            for mode, name, raw in entries
        }

    def _commit_of(self, ref: str) -> str:
        """Empty if there is none."""
        return str(self._git.rev_parse("--verify", "--quiet", ref, with_exceptions=False))

    def _log(self, revisions: str) -> Iterator[Change]:
        if not revisions:
            return
        try:
            listing: bytes = self._git.log(
                *(revisions, "--reverse", "--date-order", "--root", "-m", "--raw", "-z"),
                *("--no-abbrev", "--no-renames", "--no-show-signature"),
                *("--format=%x01%H %P%x00%an%x00%ae%x00%cn%x00%ce%x00%aI", "--"),
                stdout_as_string=False,
            )
        except CommandError as error:
            reason = git_error(error)
            raise MirrorError(f"Cannot read the history of {self._name}: {reason}") from error
        fields = iter(listing.split(b"\0"))
        for field in fields:
            if field.startswith(b"\1"):
                name, *parents = field[1:].decode().split()
                author, committer = (Person(_text(next(fields)), _text(next(fields))) for _ in "ac")
                made = Commit(name, tuple(parents), author, committer, _date(_text(next(fields))))
                commit = self.commits.setdefault(name, made)
            elif field.lstrip().startswith(b":"):
                path = _text(next(fields))
                if change := _CHANGE.fullmatch(field):
                    yield Change(path, change[2].decode(), commit, change[1].startswith(b"100"))


def enclosing_clone(folder: Path) -> tuple[Path, str] | None:
    """The clone that `folder` is a committed part of, and its path there."""
    folder = folder.resolve()
    clone = next((above for above in folder.parents if (above / ".git").exists()), None)
    if clone is None:
        return None
    inside = folder.relative_to(clone)
    with open_repository(str(clone)) as (git, _):
        kind = git.cat_file("-t", f"HEAD:{inside}", with_exceptions=False)
    return (clone, path_text(inside)) if kind == "tree" else None


def _text(field: bytes) -> str:
    return field.decode(errors="backslashreplace")


def _date(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
