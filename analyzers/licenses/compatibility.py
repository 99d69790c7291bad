"""Whether a file under one licence can hold a part under another. Most pairings are unknown."""

from enum import Enum, auto

from mirror.analyzers.licenses.expressions import is_choice, is_custom, terms


class Fit(Enum):
    COMPATIBLE = auto()
    INCOMPATIBLE = auto()
    UNKNOWN = auto()


_NOTICE_ONLY = frozenset(
    {"0BSD", "BSD-2-Clause", "BSD-3-Clause", "BSL-1.0", "CC0-1.0", "ISC", "MIT", "MIT-0", "NCSA"}
    | {"Unlicense", "Zlib"}
)
PERMISSIVE = _NOTICE_ONLY | {"Apache-2.0", "Apache-2.0 WITH LLVM-exception"}
_GPL_3 = frozenset({"GPL-3.0-only", "GPL-3.0-or-later", "AGPL-3.0-only", "AGPL-3.0-or-later"})
_GPL = _GPL_3 | {"GPL-2.0-only", "GPL-2.0-or-later"}


def is_permissive(expression: str) -> bool:
    return (any if is_choice(expression) else all)(term in PERMISSIVE for term in terms(expression))


def fit(whole: str, part: str) -> Fit:
    """How the canonical expression `part` fits into a file under `whole`."""
    if whole == part:
        return Fit.COMPATIBLE
    fits = {_term_fit(outer, inner) for outer in terms(whole) for inner in terms(part)}
    if len(fits) == 1:
        return fits.pop()
    # With a choice on either side, the answer depends on a choice that nobody has recorded.
    has_choice = " OR " in whole or " OR " in part
    if Fit.INCOMPATIBLE in fits and not has_choice and not terms(part) <= terms(whole):
        return Fit.INCOMPATIBLE
    return Fit.UNKNOWN


def _term_fit(whole: str, part: str) -> Fit:
    if whole == part or (whole in PERMISSIVE | _GPL_3 and part in PERMISSIVE):
        return Fit.COMPATIBLE
    if whole in _GPL and part in _NOTICE_ONLY:
        return Fit.COMPATIBLE
    if whole in PERMISSIVE | _GPL and (is_custom(part) or part.startswith("CC-BY-NC")):
        return Fit.INCOMPATIBLE
    # The GPL claims the whole work, which a permissive header then misdescribes.
    if whole in PERMISSIVE and part in _GPL:
        return Fit.INCOMPATIBLE
    if whole == "GPL-2.0-only" and part in _GPL_3 | {"Apache-2.0"}:
        return Fit.INCOMPATIBLE
    if whole in _GPL_3 and part == "GPL-2.0-only":
        return Fit.INCOMPATIBLE
    return Fit.UNKNOWN
