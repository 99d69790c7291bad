"""Sentences that name borrowed code together with its licence: "Ported from Tiles (Apache-2.0)"."""

import re

from mirror.analyzers.licenses.compatibility import PERMISSIVE
from mirror.analyzers.licenses.expressions import terms
from mirror.analyzers.licenses.grants import VERB, links_another
from mirror.analyzers.licenses.names import read_names
from mirror.analyzers.licenses.subjects import BORROWED, TAKEN
from mirror.analyzers.licenses.wording import Context, classify

_MAX_LENGTH = 400
_MAX_NAME_WORDS = 10
_URL = re.compile(r"(?:https?://|www\.)[^\s)\]>]+")
_WORD = re.compile(r"\w(?:[\w.+-]*[\w+])?")
_FAMILY = re.compile(r"(?i)\b(?:MIT|BSD|Apache(?! TVM)|[AL]?GPL|GNU|MPL|Mozilla|ISC|Boost|CC)")
_LEADS_IN = re.compile(rf"(?i)(?:\b(?:{VERB} )?under (?:the terms of )?|\blicen[cs]e: )\Z")
_LICENSED = re.compile(r"(?i)[ -]licen[cs]ed\Z")
_UNSURE = re.compile(
    r"(?i)\?|n't\b|\b(?:not?|never|formerly|previously|until|once|if|unless|except|only|but|may"
    r"|might|maybe|probably|possibly|presumably|think|believe|assum\w+|todo|instead|unlike)\b"
)
_QUALIFIED_BEFORE = re.compile(r"(?i)\b(?:modified|custom|amended|restricted|variant of|like) \Z")
_QUALIFIED_AFTER = re.compile(r"(?i)\W*(?:with|plus|or|style|like|variant|\+|\d)\b")
# "Jane Doe (MIT)" gives her university.
_PERSON = re.compile(r"(?:[A-Z][a-z]+ [A-Z][a-z]+|et al\.?) \(\Z")


def read_credit(sentence: str) -> str | None:
    """The licence of the borrowed code, if the rest of the sentence says nothing about terms."""
    if len(sentence) > _MAX_LENGTH or not BORROWED.search(sentence):
        return None
    prose = _URL.sub("", sentence)
    named = _longest_name(prose) if _FAMILY.search(prose) else None
    if named is None:
        return None
    expression, before, name, after = named
    # Only an idea may have been taken, which would not bring a copyleft licence with it.
    if not (TAKEN.search(prose) or terms(expression) <= PERMISSIVE):
        return None
    is_bracketed = before.endswith(("(", "[")) and after.startswith((")", "]", ",", ";"))
    is_a_licence = (
        re.search(r"(?i)licen[cs]|\d", name)
        or _LEADS_IN.search(before)
        or (is_bracketed and not _PERSON.search(before))
    )
    rest = f"{_LEADS_IN.sub('', before)} {after}"
    is_qualified = _QUALIFIED_BEFORE.search(before) or _QUALIFIED_AFTER.match(after)
    says_more = _UNSURE.search(rest) or _FAMILY.search(rest) or classify(rest, Context.SAME_PASSAGE)
    is_plain = not (is_qualified or says_more or links_another(sentence, expression))
    return expression if is_a_licence and is_plain else None


def _longest_name(prose: str) -> tuple[str, str, str, str] | None:
    """The expression, then the text before the name, the name, and the text after it."""
    words = list(_WORD.finditer(prose))
    for size in range(_MAX_NAME_WORDS, 0, -1):
        for first, last in zip(words, words[size - 1 :], strict=False):
            name = prose[first.start() : last.end()]
            if _FAMILY.search(name) and (expression := read_names(_LICENSED.sub("", name))):
                return expression, prose[: first.start()], name, prose[last.end() :]
    return None
