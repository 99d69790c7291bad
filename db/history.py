"""Every revision of every file in someone's git repository."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from git import CommandError, Git

from mirror.db.isolated_git import git_error
from mirror.values.errors import MirrorError

_CHANGE = re.compile(rb"\n?:\d+ 100\d+ \w+ (\w+) [AMT]")
_TREE_ENTRY = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)


class Change(NamedTuple):
    """The first commit to give a path these bytes."""

    path: str
    git_object: str
    commit: str
    author: str
    email: str
    date: datetime | None


class History:
    def __init__(self, git: Git, name: str) -> None:
        self._git, self._name = git, name

    def changes(self, wanted: Callable[[str], bool]) -> Iterator[Change]:
        """On every branch, oldest first. Symbolic links are left out."""
        try:
            listing: bytes = self._git.log(
                *("--all", "--reverse", "--date-order", "--root", "-m", "--raw", "-z"),
                *("--no-abbrev", "--no-renames", "--no-show-signature"),
                "--format=%x01%H%x00%an%x00%ae%x00%aI",
                stdout_as_string=False,
            )
        except CommandError as error:
            reason = git_error(error)
            raise MirrorError(f"Cannot read the history of {self._name}: {reason}") from error
        fields, seen = iter(listing.split(b"\0")), set()
        commit = author = email = date = ""
        for field in fields:
            if field.startswith(b"\1"):
                commit = field[1:].decode()
                author, email, date = (_text(next(fields)) for _ in range(3))
            elif field.lstrip().startswith(b":"):
                path, change = _text(next(fields)), _CHANGE.fullmatch(field)
                if change and wanted(path) and (path, change[1]) not in seen:
                    seen.add((path, change[1]))
                    yield Change(path, change[1].decode(), commit, author, email, _date(date))

    def read(self, git_object: str, limit: int) -> bytes | None:
        """None if the object is over the limit, or this copy of the repository lacks it."""
        try:
            is_small = self._git.get_object_header(git_object)[2] <= limit
            return self._git.get_object_data(git_object)[3] if is_small else None
        except ValueError:
            return None

    def top_files(self, commit: str) -> dict[str, str]:
        """The git object of each file at the top of a commit's tree."""
        entries = _TREE_ENTRY.findall(self.read(f"{commit}^{{tree}}", 2**24) or b"")
        return {_text(name): raw.hex() for mode, name, raw in entries if mode.startswith(b"100")}


def _text(field: bytes) -> str:
    return field.decode(errors="backslashreplace")


def _date(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
