"""Whether a source keeps the notice of the code that it took."""

import re
from collections.abc import Iterable, Sequence

from mirror.analyzers.licenses.expressions import terms
from mirror.values.licenses import NOASSERTION, LicenseStatement, StatementKind

#: Licences that ask nothing of a copy, not even a notice.
NO_CONDITIONS = frozenset({"0BSD", "CC0-1.0", "MIT-0", "Unlicense"})
# The years change from release to release, and the holder is what is owed.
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
    granted = {
        term
        for each in statements
        if each.expression and each.kind in (StatementKind.TAG, StatementKind.NOTICE)
        for term in terms(each.expression)
    }
    named = [_holder(e.text) for e in statements if e.kind == StatementKind.COPYRIGHT]
    owed = terms(license) - {NOASSERTION}
    is_choice = " OR " in license and " AND " not in license
    has_license = bool(owed & granted) if is_choice else owed <= granted
    return not (has_license and all(any(_holder(c) <= each for each in named) for c in copyrights))


def _holder(notice: str) -> set[str]:
    return set(_WORD.findall(notice.lower())) - _NOT_THE_HOLDER
