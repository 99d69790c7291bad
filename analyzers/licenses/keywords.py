"""Search for many keywords in one pass, so that most sources are never read any further."""

import re
import string
from collections.abc import Collection, Mapping

from ahocorasick_rs import BytesAhoCorasick, Implementation

_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_LEFT_OUT = (string.whitespace + "#/*|!\"'-").encode()
_LEFT_OUT_SEQUENCES = (b"\\n", "\N{NO-BREAK SPACE}".encode(), "\u2019".encode())
_MAX_ACRONYM = 4


class Keywords:
    """The search ignores case, spaces, hyphens and comment marks, as a phrase may wrap anywhere.

    A false hit costs only time. But "gpl" would be found in "tiling plan" and in any long base64
    text, so an acronym has to stand as a word. A `guarded` keyword is common in code too, and
    counts only if its pattern also occurs.
    """

    def __init__(self, keywords: Collection[str], guarded: Mapping[str, str] | None = None) -> None:
        guarded = guarded or {}
        # Only ASCII is lower-cased in the text, so other scripts are listed in each case.
        spellings = {
            _normalised(spelling.encode())
            for keyword in (*keywords, *guarded)
            for spelling in (keyword, keyword.upper(), keyword.capitalize())
        }
        self._spellings = sorted(spellings)
        self._automaton = BytesAhoCorasick(self._spellings, implementation=Implementation.DFA)
        # An "n" before it may end an escaped line break, and a "v" after it may open a version.
        self._guards = {
            word: re.compile(rb"%b(?<![a-mo-z0-9+]%b)(?![a-uw-z])" % (word, word))
            for word in (keyword.lower().encode() for keyword in keywords)
            if len(word) <= _MAX_ACRONYM and word.isalnum()
        } | {word.encode(): re.compile(pattern.encode()) for word, pattern in guarded.items()}

    def occur_in(self, text: bytes | str) -> bool:
        content = text.encode() if isinstance(text, str) else text
        hits = self._automaton.find_matches_as_indexes(_normalised(content), overlapping=True)
        return bool(hits) and any(
            word not in self._guards or self._guards[word].search(content.lower())
            for word in {self._spellings[index] for index, _, _ in hits}
        )


def _normalised(text: bytes) -> bytes:
    for sequence in _LEFT_OUT_SEQUENCES:
        if sequence[0] in text:  # Looking for one byte is many times faster than for two.
            text = text.replace(sequence, b"")
    return text.translate(_LOWER_CASE, _LEFT_OUT)
