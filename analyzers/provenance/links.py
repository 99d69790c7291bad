"""What a link points to in a git repository, and whether that is an indexed project."""

import re
from collections.abc import Container
from typing import NamedTuple
from urllib.parse import unquote

from mirror.values.provenance import Span

_SCHEME = re.compile(r"(?i)^(?:[a-z+]+://)?(?:[^/@]*@)?(?:www\.)?")
_LINK = re.compile(
    r"(?P<repository>[\w-]+(?:\.[\w-]+)+/[^/?#]+/[^/?#]+)"
    r"(?:(?:/-)?/(?:blob|tree|raw|blame)/(?:refs/(?:heads|tags)/)?(?P<place>[^?#]+))?/?"
    r"(?:\?[^#]*)?(?:#(?:L(?P<first>\d{1,7})(?:C\d+)?(?:-L?(?P<last>\d{1,7}))?)?.*)?"
)
_RAW = re.compile(r"(?i)^raw\.githubusercontent\.com(/[^/]+/[^/]+)/")


class Link(NamedTuple):
    #: As `repository_key` gives it.
    repository: str
    #: The branch, tag or commit, and then the path. Empty for the repository as a whole.
    place: tuple[str, ...]
    lines: Span | None

    def is_to(self, name: str, url: str | None) -> bool:
        """A project with no URL is known by its name alone."""
        if url and not url.startswith("file:"):
            return self.repository == repository_key(url)
        return self.repository.rpartition("/")[2] == name.lower()

    def path_in(self, known: Container[str]) -> str | None:
        """The file or folder, "" for the top, or None if it is not among those `known`."""
        if len(self.place) < 2:
            return ""
        # The name of a branch may hold slashes too.
        paths = ("/".join(self.place[start:]) for start in range(1, len(self.place)))
        return next((path for path in paths if path in known), None)


def read_link(target: str) -> Link | None:
    """None for anything but a repository, or a folder or file in one."""
    found = _LINK.fullmatch(_RAW.sub(r"github.com\1/raw/", _SCHEME.sub("", target)))
    if not found:
        return None
    place = tuple(filter(None, unquote(found["place"] or "").split("/")))
    lines = (int(found["first"]), int(found["last"] or found["first"])) if found["first"] else None
    return Link(repository_key(found["repository"]), place, lines)


def repository_key(location: str) -> str:
    """The same for each way to write a repository's URL."""
    if location.removeprefix("file://").startswith("/"):
        return location.removeprefix("file://").rstrip("/")
    return _SCHEME.sub("", location).replace(":", "/").lower().rstrip("/").removesuffix(".git")


def owner_of(location: str) -> str:
    """The account in a repository's URL, or "". A name is no guide: anyone can take a project's."""
    host, *path = repository_key(location).split("/")
    path = path[1:] if path and path[0].isdigit() else path  # A port.
    return path[0] if host and len(path) > 1 else ""


def folders_of(path: str) -> list[str]:
    """Each folder that holds the path, from the top, which is ""."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts))]
