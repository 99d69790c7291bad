"""Where a source was published, as far as that may be told to those who get a copy of it."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from mirror.values.provenance import UpstreamFile
from mirror.values.submissions import Copy

# Also the form `git@host:owner/name.git`.
_ADDRESS = re.compile(r"(?:(?:https?|ssh|git)://(?:[^/@]*@)?|[\w.-]+@)([\w.-]+)(?::\d+)?[/:](.+)")
_SHORT_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")
_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "huggingface.co")


class Place(NamedTuple):
    #: A URL, or `owner/name` from a dataset's row. None for a folder, whose path is private.
    location: str | None
    path: str
    commit: str | None

    @classmethod
    def of(cls, found: Copy | UpstreamFile) -> Self:
        location = found.location if isinstance(found, Copy) else found.url or ""
        # A dataset's row may give any text as its commit.
        commit = found.commit if _COMMIT.fullmatch(found.commit or "") else None
        is_public = _ADDRESS.fullmatch(location) or _SHORT_NAME.fullmatch(location)
        return cls(location if is_public else None, found.path, commit)

    @classmethod
    def best(cls, copies: Iterable[Copy]) -> Self | None:
        """The first copy that can be fetched, else the first with a commit, else the first."""
        # A copy on the Hub names a dataset's file, and not the source's.
        places = [cls.of(copy) for copy in copies if not copy.location.startswith("hf://")]
        known = filter(any, places)
        return min(known, key=lambda place: (not place.commit, not place.url), default=None)

    @property
    def url(self) -> str | None:
        return self.location if _ADDRESS.fullmatch(self.location or "") else None

    @property
    def project(self) -> tuple[str, str, str] | None:
        """The host, owner and name, on a public host whose addresses are known to have them."""
        if (address := _ADDRESS.fullmatch(self.url or "")) and address[1].lower() in _FORGES:
            names = address[2].removeprefix("datasets/").split("/")
            if len(names) > 1 and all(names[:2]):
                return address[1].lower(), names[0], names[1].removesuffix(".git")
        return None

    def __str__(self) -> str:
        named = " in ".join(filter(None, (self.path, self.location))) or "a repository"
        return f"{named}, at commit {self.commit}" if self.commit else named
