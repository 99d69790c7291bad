"""Search for many keywords in one pass, so that most sources are never read any further."""

import re
import string
from collections.abc import Collection, Iterator, Mapping, Set

from ahocorasick_rs import BytesAhoCorasick, Implementation

_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_LEFT_OUT = (string.whitespace + "#/*|!;%\"'-").encode()
_LEFT_OUT_SEQUENCES = (b"\\n", "\N{NO-BREAK SPACE}".encode(), "\u2019".encode())
_MAX_ACRONYM = 4
_MOST_REMEMBERED = 4 * 2**20  # characters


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
        self._answers: dict[str, bool] = {}
        self._remembered = 0

    def occur_in(self, text: bytes | str) -> bool:
        """Answers are kept for strings, since revisions share most comments and literals."""
        if isinstance(text, bytes):
            return any(self.found_in(text))
        if (answer := self._answers.get(text)) is None:
            answer = any(self.found_in(text.encode()))
            if self._remembered > _MOST_REMEMBERED:
                self._answers, self._remembered = {}, 0
            self._answers[text] = answer
            self._remembered += 100 + len(text)
        return answer

    def found_in(self, content: bytes) -> Iterator[bytes]:
        """Each spelling that occurs. Those with a guard cost a search each, and come last."""
        hits = self._automaton.find_matches_as_indexes(_normalised(content), overlapping=True)
        words = {self._spellings[index] for index, _, _ in hits}
        yield from words.difference(self._guards)
        if guarded := words & self._guards.keys():
            lower = content.lower()
            yield from (word for word in guarded if self._guards[word].search(lower))

    def are_among(self, found: Set[bytes]) -> bool:
        """As `occur_in`, given what a search for these and other keywords has found."""
        return not found.isdisjoint(self._spellings)


def _normalised(text: bytes) -> bytes:
    for sequence in _LEFT_OUT_SEQUENCES:
        if sequence[0] in text:  # Looking for one byte is many times faster than for two.
            text = text.replace(sequence, b"")
    return text.translate(_LOWER_CASE, _LEFT_OUT)
