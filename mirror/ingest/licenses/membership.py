"""Which commits belong to one project. A fork builds on a project, which never builds on it."""

import re
from collections import Counter, defaultdict
from functools import cache

from mirror.db.history import Commit, History, Person

# Fewer would let in a contestant who once had a fix merged, and with them their whole fork.
_COMMITS_OF_A_MEMBER = 3
# A default branch that so many people carry on has changed hands, and is no contestant's fork.
_SUCCESSORS = 10
_HOST = re.compile(r"noreply@(?:github|gitlab)\.com")
_PRIVATE_ADDRESS = re.compile(r"^(?:\d+\+)?(.+)@users\.noreply\.github\.com$")
#: Names and addresses that unrelated people commit under.
_SHARED = re.compile(
    r"|root|ubuntu|admin|user|unknown|your name|you@example\.com|root@.*|no-?reply@.*"
    r"|.*\[bot\].*|.*\b(?:claude|copilot|codex|cursor ?agent|github.actions?)\b.*"
)


class Projects:
    def __init__(self, history: History) -> None:
        self._history = history
        self._aliases: dict[str, str] = {}
        commits = history.commits.values()
        for person in {person for made in commits for person in (made.author, made.committer)}:
            name, email = _aliases(person)
            if not (_SHARED.fullmatch(name) or _SHARED.fullmatch(email)):
                self._aliases[self._root(name)] = self._root(email)
        self._identity = cache(self._find_identity)
        self._accepted = cache(self._find_accepted)
        self._landed: dict[str, list[Commit]] = defaultdict(list)
        for commit in commits:
            self._landed[self._lander(commit)].append(commit)

    def accepts(self, founding: Commit, commit: Commit) -> bool:
        """Whether the project of whoever made `founding` made `commit`, or built on it."""
        founders = frozenset((self._identity(founding.author), self._lander(founding)))
        return self._lander(commit) in founders or commit.id in self._accepted(founders)

    def _find_accepted(self, founders: frozenset[str]) -> set[str]:
        """The members' commits and their ancestors. Those whom members often build on join them."""
        accepted: set[str] = set()
        members: set[str] = set()
        joining = set(founders)
        while joining:
            members |= joining
            landed = (commit for member in joining for commit in self._landed.get(member, ()))
            self._history.add_ancestors(accepted, landed)
            line = [(self._lander(made), made.id in accepted) for made in self._history.mainline]
            built_on = Counter(who for who, is_accepted in line if is_accepted)
            joining = {who for who, count in built_on.items() if count >= _COMMITS_OF_A_MEMBER}
            joining = {who for who in joining - members if not _SHARED.fullmatch(who)}
            later = [
                who for who, is_accepted in line if not (is_accepted or _SHARED.fullmatch(who))
            ]
            if not joining and len(set(later)) >= _SUCCESSORS:
                joining = {later[-1]}
        return accepted

    def _lander(self, commit: Commit) -> str:
        """Who put the commit where it is. A fork's owner can rebase a member's commit."""
        is_on_the_web = _HOST.fullmatch(commit.committer.email)
        return self._identity(commit.author if is_on_the_web else commit.committer)

    def _find_identity(self, person: Person) -> str:
        """The same for all who share a name or an address."""
        name, email = _aliases(person)
        own = (part for part in (email, name) if not _SHARED.fullmatch(part))
        return self._root(next(own, email))

    def _root(self, alias: str) -> str:
        while (other := self._aliases.get(alias, alias)) != alias:
            alias = other
        return alias


def _aliases(person: Person) -> tuple[str, str]:
    """A private address stands for its account, which many also use as their name."""
    return person.name.casefold(), _PRIVATE_ADDRESS.sub(r"\1", person.email.casefold())
