"""Tell legal wording from technical prose, for sentences that no grant rule has read.

Kernels are full of "may not be modified", "restricted" and "permission", so an everyday word
counts only within a legal phrase, or right beside a grant. A sentence that speaks of a licence
needs review unless it is plainly harmless.
"""

import re
from enum import IntEnum, auto
from functools import cache

from mirror.analyzers.licenses import phrases
from mirror.analyzers.licenses.keywords import Keywords
from mirror.analyzers.licenses.languages import may_be_foreign_terms
from mirror.analyzers.licenses.subjects import BORROWED
from mirror.values.licenses import StatementKind


class Context(IntEnum):
    """How close a sentence stands to a grant. The closer, the less it takes to be terms."""

    APART = auto()
    SAME_PASSAGE = auto()
    BESIDE = auto()


SEARCH = Keywords(phrases.KEYWORDS, phrases.GUARDED_KEYWORDS)
has_keyword = SEARCH.occur_in
_URL = re.compile(r"(?:https?://|www\.)\S+")
_LICENSE_URL = re.compile(r"licen[cs]e|creativecommons", re.IGNORECASE)


def classify(sentence: str, context: Context) -> StatementKind | None:
    """What kind of statement a sentence is, or None for ordinary prose."""
    if context is Context.APART and not has_keyword(sentence):
        return None
    prose = _URL.sub("", sentence).strip().replace("\u2019", "'")
    if has_phrase(phrases.RESTRICTION, prose):
        return StatementKind.RESTRICTION
    if has_phrase(phrases.LEGAL, prose) or _may_qualify_a_grant(prose, context):
        return StatementKind.UNRECOGNISED
    if has_phrase(phrases.CAVEAT, prose):
        return StatementKind.CAVEAT
    is_named = has_phrase(phrases.LICENSE, prose)
    is_linked = any(_LICENSE_URL.search(url) for url in _URL.findall(sentence))
    if not (is_named or is_linked):
        return None
    # The licence of code that was taken in applies, however casually it is named.
    if BORROWED.search(prose) or (is_named and not _is_harmless(prose, is_linked=is_linked)):
        return StatementKind.UNRECOGNISED
    return StatementKind.MENTION


def _is_harmless(prose: str, *, is_linked: bool) -> bool:
    if is_linked and has_phrase(phrases.LINK_LABEL, prose):
        return False
    return has_phrase(phrases.HARMLESS, prose) and not has_phrase(phrases.OPERATIVE, prose)


def _may_qualify_a_grant(prose: str, context: Context) -> bool:
    if context is Context.APART:
        return False
    if has_phrase(phrases.WITH_GRANT, prose) or may_be_foreign_terms(prose):
        return True
    if context is not Context.BESIDE:
        return False
    limits_an_act = (
        has_phrase(phrases.LIMIT, prose)
        and has_phrase(phrases.ACT, prose)
        and not has_phrase(phrases.TECHNICAL, prose)
    )
    return limits_an_act or has_phrase(phrases.BESIDE_GRANT, prose)


def has_phrase(patterns: tuple[str, ...], text: str) -> bool:
    return _compiled(patterns).search(text) is not None


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Compiled on first use: commands that only reconcile never need these."""
    return re.compile("|".join(patterns), re.IGNORECASE)
