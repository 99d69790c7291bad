"""Whether a copyright notice names a person, the person's employer or a repository's owner."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import urlsplit

from mirror.db.history import Person
from mirror.db.projects import is_url

_BETWEEN_HOLDERS = re.compile(r"[,;&/<>()\[\]]|\band\b")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,255}")
_FILLER = re.compile(
    r"\d+|copyright|c|present|by|the|all|rights|reserved|its|affiliates|inc|corp|corporation|llc"
    r"|ltd|gmbh|co|team|project|authors?|contributors|developers|labs?|org|ai|hq"
)
# An address at one of these says nothing about an employer.
_MAIL_HOSTS = {"github", "gitlab", "gmail", "outlook", "hotmail", "yahoo", "qq", "example"}
_SHORTEST_NAME = 2


class Holders:
    """The holders that a licence file's copyright notices name."""

    def __init__(self, notices: Iterable[str]) -> None:
        text = "\n".join(notices).lower()
        lines = _EMAIL.sub(",", text).splitlines()
        parts = (part for line in lines for part in _BETWEEN_HOLDERS.split(line))
        self._names = {spelling for part in parts for spelling in _spellings(part)}
        self._names.update(_EMAIL.findall(text))

    def __bool__(self) -> bool:
        return bool(self._names)

    def include(self, *people: Person) -> bool:
        """Whether one holder resembles every one of these."""
        return bool(self._names.intersection(*map(_names_of, people)))

    def are_called(self, name: str) -> bool:
        return not self._names.isdisjoint(_spellings(name))


def owner_of(location: str) -> str:
    """The account in a repository's URL, or "". A name is no guide: anyone can take a project's."""
    if not is_url(location) or location.startswith("file:"):
        return ""
    try:
        path = urlsplit(location).path if "://" in location else location.partition(":")[2]
    except ValueError:
        return ""
    return path.strip("/").rpartition("/")[0].partition("/")[0]


def _names_of(person: Person) -> set[str]:
    email = person.email.lower()
    account, _, host = email.partition("@")
    # GitHub's private addresses are NUMBER+ACCOUNT, and a spelling leaves numbers out.
    names = [person.name, account, *set(host.split(".")[-2:-1]) - _MAIL_HOSTS]
    return {email}.union(*map(_spellings, names))


@lru_cache(maxsize=4096)
def _spellings(name: str) -> frozenset[str]:
    """A name without spaces and accents: whole, in either order, and without its middle names."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = [word for word in re.findall(r"[^\W\d_]+|\d+", plain) if not _FILLER.fullmatch(word)]
    forms = (words, words[::-1], words[:1] + words[1:][-1:])
    return frozenset(form for form in map("".join, forms) if len(form) >= _SHORTEST_NAME)
