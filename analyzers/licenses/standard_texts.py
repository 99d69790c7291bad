"""Standard licence texts and notices, found by licenseclassifier and then held to a stricter rule.

The classifier also reports bare links, and takes up to 50 words before a text into the match if
"copyright" is among them. That could pass off a mention as a grant, or hide a restriction.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirror.analyzers.licenses.expressions import normalise
from mirror.analyzers.licenses.templates import exact_start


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
_OPEN_END = re.compile(r"(?<!\S)[A-Za-z]+,?\s*\Z")
_GOES_ON = re.compile(r"\W? ?[a-z]|,? \w|[A-Z]+[ ,.]")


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
        if len(text[start : match.end].split()) < _MIN_WORDS:
            continue
        skipped = exact_start(match.id, text[start : match.end])
        if skipped is None or _stops_short(text, match.end):
            yield StandardText(None, start, match.end)
        else:
            yield StandardText(normalise(match.id), start + skipped, match.end)


def _stops_short(text: str, end: int) -> bool:
    """Whether the sentence goes on. The end of a text is optional, so a change cuts the match."""
    return bool(_OPEN_END.search(text, max(end - 40, 0), end) and _GOES_ON.match(text, end))
