"""Standard licence texts and notices, found by licenseclassifier and then held to a stricter rule.

The classifier also reports bare links, takes up to 50 words before a text into the match if
"copyright" is among them, and lets any words stand where a text names its authors. Each of
these could pass off a mention as a grant, or hide a restriction.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirror.analyzers.licenses.compatibility import PERMISSIVE
from mirror.analyzers.licenses.expressions import normalise
from mirror.analyzers.licenses.phrases import PEOPLE_OR_MONEY, PURPOSE_LIMIT
from mirror.analyzers.licenses.wording import has_phrase


class StandardText(NamedTuple):
    #: None for a text that was altered, or that has no SPDX identifier.
    expression: str | None
    start: int
    end: int


# A shorter match is one phrase, whose meaning depends on the sentence around it.
_MIN_WORDS = 20
_MAX_PREAMBLE_WORDS = 200
_WORTH_SCANNING = re.compile(r"licen[cs]|permission|redistribut|warrant", re.IGNORECASE)
_COPYRIGHT = re.compile(r"copyright|©|\(c\)", re.IGNORECASE)
# Words that the classifier treats as optional, although the licence differs without them.
_ESSENTIAL_WORDS = {
    "MIT": ("sell", "sub[- ]?licen"),
    "ISC": (),
    "BSD-2-Clause": ("with or without",),
    "BSD-3-Clause": ("with or without",),
}
# Any limit but the ones that those four texts have of their own.
_ADDED_LIMIT = re.compile(
    r"\b(?:not(?! limited| be used to)|no(?! event)|never|only|except|unless)\b"
)


def standard_texts(text: str) -> Iterator[StandardText]:
    if len(text.split()) < _MIN_WORDS or not _WORTH_SCANNING.search(text):
        return
    from licenseclassifier import identify_license

    for match in identify_license(text, coverage_threshold=0):
        start = match.start
        while word := _COPYRIGHT.search(text, start, match.end):
            again = identify_license(text[word.end() : match.end], coverage_threshold=0)
            if not again or again[-1].id != match.id or word.end() + again[-1].end < match.end:
                break
            later = word.end() + again[-1].start
            # Apache's text ends in its own notice, which must not pass for the start.
            is_far = len(text[start:later].split()) > _MAX_PREAMBLE_WORDS
            if is_far or len(text[later : match.end].split()) < _MIN_WORDS:
                break
            start = later
        words = text[start : match.end].split()
        if len(words) >= _MIN_WORDS:
            altered = _is_altered(match.id, " ".join(words).lower())
            yield StandardText(None if altered else normalise(match.id), start, match.end)


def _is_altered(license_id: str, text: str) -> bool:
    if license_id in PERMISSIVE and has_phrase(PURPOSE_LIMIT, text):
        return True
    if license_id not in _ESSENTIAL_WORDS:
        return False
    is_whole = all(re.search(words, text) for words in _ESSENTIAL_WORDS[license_id])
    return not is_whole or bool(_ADDED_LIMIT.search(text)) or has_phrase(PEOPLE_OR_MONEY, text)
