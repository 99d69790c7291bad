"""Whether a copyright notice names a person, the person's employer or a repository's owner."""

from collections.abc import Iterable

from mirror.analyzers.licenses.people import names_in, spellings
from mirror.db.history import Person

# An address at one of these says nothing about an employer.
_MAIL_HOSTS = {"github", "gitlab", "gmail", "outlook", "hotmail", "yahoo", "qq", "example"}


class Holders:
    """The holders that a licence file's copyright notices name."""

    def __init__(self, notices: Iterable[str]) -> None:
        self._names = names_in("\n".join(notices))

    def __bool__(self) -> bool:
        return bool(self._names)

    def include(self, *people: Person) -> bool:
        """Whether one holder resembles every one of these."""
        return bool(self._names.intersection(*map(_names_of, people)))

    def are_called(self, name: str) -> bool:
        return not self._names.isdisjoint(spellings(name))


def _names_of(person: Person) -> set[str]:
    email = person.email.lower()
    account, _, host = email.partition("@")
    # GitHub's private addresses are NUMBER+ACCOUNT, and a spelling leaves numbers out.
    names = [person.name, account, *set(host.split(".")[-2:-1]) - _MAIL_HOSTS]
    return {email}.union(*map(spellings, names))
