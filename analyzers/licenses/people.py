"""Ways to write one person's or one organisation's name, so that two names can be compared."""

import re
import unicodedata
from functools import lru_cache

_BETWEEN_HOLDERS = re.compile(r"[,;&/<>()\[\]\n]|\band\b")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,255}")
_FILLER = re.compile(
    r"\d+|copyright|c|present|by|the|all|rights|reserved|its|affiliates|inc|corp|corporation|llc"
    r"|ltd|gmbh|co|team|project|authors?|contributors|developers|labs?|org|ai|hq"
    r"|spdx|filecopyrighttext"
)
# Meta's headers and its licence files use these side by side.
_RENAMED = {"metaplatforms": "meta", "facebook": "meta"}
_SHORTEST_NAME = 2


def names_in(notices: str) -> set[str]:
    """Each spelling of each holder in some copyright lines, and their e-mail addresses."""
    return set(_EMAIL.findall(notices.lower())).union(*each_name_in(notices))


def each_name_in(notices: str) -> list[frozenset[str]]:
    """The spellings of one holder after another."""
    parts = _BETWEEN_HOLDERS.split(_EMAIL.sub(",", notices.lower()))
    return list(filter(None, map(spellings, parts)))


@lru_cache(maxsize=4096)
def spellings(name: str) -> frozenset[str]:
    """A name without spaces and accents: whole, in either order, and without its middle names."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = [word for word in re.findall(r"[^\W\d_]+|\d+", plain) if not _FILLER.fullmatch(word)]
    forms = map("".join, (words, words[::-1], words[:1] + words[1:][-1:]))
    return frozenset(_RENAMED.get(form, form) for form in forms if len(form) >= _SHORTEST_NAME)
