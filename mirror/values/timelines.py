"""A project's history, as far as the licences and the age of its code depend on it."""

import time
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

DAY = 86_400
#: The bounds of a time that is not known, in seconds since 1970.
DISTANT_PAST, DISTANT_FUTURE = 0, 2**32 - 1
# 1990. A commit from before then was made under a clock that was not set.
_OLDEST_CREDIBLE = 631_152_000


class Commit(NamedTuple):
    name: str
    #: The author's date, in seconds since 1970.
    time: int


class FileVersion(NamedTuple):
    #: The index of the commit that made it.
    start: int
    #: None where that commit removed the file.
    git_object: str | None


@dataclass(frozen=True)
class Timeline:
    #: Oldest first.
    commits: Sequence[Commit]
    #: For each path, oldest first.
    versions: Mapping[str, Sequence[FileVersion]]
    is_shallow: bool
    #: Gives a git object's bytes, or None if it is too large or missing.
    read: Callable[[str], bytes | None]

    def object_at(self, path: str, commit: int) -> str | None:
        versions = self.versions[path]
        place = bisect_right(versions, commit, key=lambda version: version.start)
        return versions[place - 1].git_object if place else None

    def not_before(self, commit: int) -> int:
        """The earliest time at which the project can have got what this commit adds."""
        return DISTANT_PAST if self.is_shallow and not commit else self._credible[commit]

    def not_after(self, commit: int) -> int:
        """A commit is no older than its parents, whatever its date says."""
        return self._running_latest[commit] if self._credible[commit] else DISTANT_FUTURE

    def seconds_between(self, first: int, last: int) -> int:
        """0 if that is not known."""
        is_known = self._credible[first] and self._credible[last]
        return self.not_after(last) - self.not_after(first) if is_known else 0

    @cached_property
    def _credible(self) -> list[int]:
        latest = time.time() + DAY
        return [
            commit.time if _OLDEST_CREDIBLE <= commit.time <= latest else DISTANT_PAST
            for commit in self.commits
        ]

    @cached_property
    def _running_latest(self) -> list[int]:
        return list(accumulate(self._credible, max))
