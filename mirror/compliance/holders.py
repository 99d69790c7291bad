"""Which copyright lines go with which licence, and where one is owed but not known."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mirror.analyzers.licenses.expressions import is_custom, terms
from mirror.analyzers.licenses.notices import NO_CONDITIONS
from mirror.compliance.dossier import Dossier
from mirror.values.licenses import NOASSERTION, StatementScope, copyright_lines, grants_in

# A template's blank, such as `[yyyy]` or `<name of author>`, or an address.
_BRACKETED = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}")
_NO_NAME = re.compile(
    r"SPDX-\w+CopyrightText|\([cC]\)|\b(?:copyright|all rights reserved|present|year|your name)\b",
    re.IGNORECASE,
)
_BEFORE_THE_NAME = re.compile(r"^(?:\W|\d+\b|by\b)+")


def holder(line: str) -> str | None:
    """The name in a copyright line. None if it has only years, or a template's blanks."""
    words = " ".join(_NO_NAME.sub(" ", _BRACKETED.sub(" ", line)).split())
    return _BEFORE_THE_NAME.sub("", words).rstrip(" .,;") or None


def lines_by_license(dossiers: Iterable[Dossier]) -> dict[str, list[str]]:
    """The copyright lines that belong above each licence's text."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for dossier in dossiers:
        for lines, expressions in _credits(dossier):
            for identifier in _identifiers(expressions):
                found[identifier] |= dict.fromkeys(filter(holder, lines))
    return {identifier: list(lines) for identifier, lines in found.items()}


def lacks_own_line(dossier: Dossier) -> bool:
    """Whether the source's licence asks for a copyright line, and none is known."""
    # The holder of a borrowed part is not the holder of the rest.
    stated = _stated(dossier, StatementScope.FILE)
    own = (*stated, *dossier.repository_copyrights, *dossier.curated_copyrights)
    return bool(_asking(dossier.own_licenses)) and not any(map(holder, own))


def missing_lines(dossier: Dossier) -> Iterator[str]:
    """A warning for the source, and for each work in it, whose licence needs an unknown line."""
    if lacks_own_line(dossier):
        yield (
            f"No copyright line is known for the source, though {_asking(dossier.own_licenses)} "
            "asks for one. Find out the holder, and record it with `mirror curate --copyright`."
        )
    for origin in dossier.borrowed:
        asking = _asking([origin.license or NOASSERTION])
        if asking and not any(map(holder, origin.copyrights)):
            yield f"No copyright line is known for {origin.target}, which is under {asking}."


def _credits(dossier: Dossier) -> Iterator[tuple[Iterable[str], Iterable[str]]]:
    """Copyright lines, each group with the licences that its holders granted."""
    grants, whole = grants_in(dossier.license.statements), dossier.own_licenses
    for scope in StatementScope:
        granted = [expression for expression, grant in grants if grant.scope == scope]
        # A curation may have replaced what the source grants.
        yield _stated(dossier, scope), _identifiers(granted) & _identifiers(whole) or whole
    if repository := dossier.license.repository:
        granted = [repository.license or NOASSERTION]
        yield dossier.repository_copyrights, _identifiers(granted) & _identifiers(whole) or whole
    yield dossier.curated_copyrights, whole
    for origin in dossier.borrowed:
        yield origin.copyrights, [origin.license or NOASSERTION]


def _stated(dossier: Dossier, scope: StatementScope) -> tuple[str, ...]:
    return copyright_lines(found for found in dossier.license.statements if found.scope == scope)


def _identifiers(expressions: Iterable[str]) -> set[str]:
    named = (term for expression in expressions for term in terms(expression))
    return {term.partition(" WITH ")[0] for term in named} - {NOASSERTION}


def _asking(expressions: Iterable[str]) -> str:
    """Those of the licences that ask for a copyright line. What custom terms ask is not known."""
    named = _identifiers(expressions) - NO_CONDITIONS
    return " or ".join(sorted(identifier for identifier in named if not is_custom(identifier)))
