"""Whether a source keeps the notice of the code that it took."""

import re
from collections.abc import Iterable, Iterator, Sequence

from mirror.analyzers.licenses.expressions import is_choice, terms
from mirror.values.licenses import (
    NOASSERTION,
    LicenseStatement,
    StatementKind,
    StatementScope,
    copyright_lines,
    grants_in,
)
from mirror.values.submissions import Copy

#: Licences that ask nothing of a copy, not even a notice.
NO_CONDITIONS = frozenset({"0BSD", "CC0-1.0", "MIT-0", "Unlicense"})
# Only the holders' names are compared, since the years change from release to release.
_NOT_THE_HOLDER = frozenset(
    {"spdx", "filecopyrighttext", "copyright", "c", "all", "rights", "reserved", "present", "and"}
)
_WORD = re.compile(r"[^\W\d_]+")


def lacks_notice(
    statements: Sequence[LicenseStatement], license: str, copyrights: Iterable[str]
) -> bool:
    """Whether `statements` leave out the licence or any of the copyright holders."""
    if terms(license) <= NO_CONDITIONS:
        return False
    granted = {term for expression, _ in grants_in(statements) for term in terms(expression)}
    named = list(map(_holder, copyright_lines(statements)))
    owed = terms(license) - {NOASSERTION}
    has_license = bool(owed & granted) if is_choice(license) else owed <= granted
    has_holders = all(any(holder <= name for name in named) for holder in map(_holder, copyrights))
    return not (has_license and has_holders)


def license_file_of(copy: Copy) -> Iterator[LicenseStatement]:
    """A fork keeps a project's notice in its own copy of the licence file."""
    if copy.license_file:
        scope = StatementScope.FILE
        yield LicenseStatement(StatementKind.NOTICE, scope, copy.license, 0, 0, copy.license_file)
        for line in (copy.copyright or "").splitlines():
            yield LicenseStatement(StatementKind.COPYRIGHT, scope, None, 0, 0, line)


def _holder(notice: str) -> set[str]:
    return set(_WORD.findall(notice.lower())) - _NOT_THE_HOLDER
