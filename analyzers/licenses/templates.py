"""Hold a standard text to its template, word for word.

licenseclassifier finds texts loosely. It forgives a wrong letter ("fee" for "free"), skips what
looks like an HTML tag, treats words such as "without" as optional, and lets anything stand where a
name belongs. Here its own templates are compiled without those allowances.
"""

import gzip
import json
import re
from collections import defaultdict
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.resources import files

from mirror.analyzers.licenses.phrases import PEOPLE_OR_MONEY, PURPOSE_LIMIT
from mirror.analyzers.licenses.wording import has_phrase

# In a template, `((a || b))` is a choice, `??` makes it optional, and `__5__` is up to five words.
_STRICTER = {
    **{
        f"(({words}))??": words
        for words in ("without", "without restriction", "free of charge", "sublicense", "sell")
    },
    "((modified))??": "",
    "((Neither || None || Names || The names || The name)) __40__ used": (
        "(( ((Neither || None)) __40__ ((may || shall || can))"
        " || ((Names || The names || The name)) __40__ ((may || shall || must)) not )) be used"
    ),
}
_REMARK = re.compile(r"//\*\*.*?\*\*//", re.DOTALL)
_PLACEHOLDER = re.compile(r"<(?!http)([^<>@]+)>")
_OPERATORS = {"((": "(?:", "||": "|", "))": ")", "??": "?"}
_WORD = re.compile(r"(?:(?:non|sub)[- \n]{1,2}(?=infr|licen))?[^\W_]+|©", re.IGNORECASE)
_TEMPLATE_TOKEN = re.compile(rf"\(\(|\|\||\)\)|\?\?|__\d+__|{_WORD.pattern}", re.IGNORECASE)
_SAME_WORD = {
    **dict.fromkeys(("this", "these", "those"), "the"),
    **{"are": "is", "them": "it", "they": "it", "copies": "copy", "https": "http", "©": "c"},
    **{"licence": "license", "licenced": "licensed", "sublicence": "sublicense"},
    **{"expressed": "express", "damages": "damage", "warranties": "warranty"},
}
#: A slip in one of these cannot make another word that fits the sentence.
_OFTEN_MISSPELT = (
    *("merchantability", "noninfringement", "particular", "negligence", "tort", "consequential"),
    *(
        "documentation",
        "redistribution",
        "modification",
        "disclaimer",
        "substantial",
        "possibility",
    ),
)
#: The classifier takes this many words before a text for its copyright line.
_MAX_LEADING_WORDS = 50

_ADDRESS = re.compile(r"\S+@\S+|(?:https?://|www\.)\S+")
_OPERATIVE = re.compile(
    r"\b(?:not?|non|never|only|solely|except|excluding|unless|without|if|but|until|must|shall"
    r"|you|users?|licensees?|fees?|paid|pay|forbidden|prohibited|(?:non)?commercial\w*)\b",
    re.IGNORECASE,
)
_WORKS = frozenset({"software", "file", "files", "program", "code", "library", "work", "it"})
_BESIDE_NAMES = (
    "the this that these a an of and or nor its their any other by with all rights reserved name"
    " names author authors contributor contributors copyright holder holders owner owners project"
    " source associated documentation affiliates organization yyyy year c"
)
_ORDINARY = _WORKS.union(_BESIDE_NAMES.split())
#: What a slot is for, by its size. The GNU texts leave 30 words to describe the program.
_SLOTS = {1: "mark", 30: "description"}
# A slot of one word holds a list mark or a postcode, except in Apache's "licenses this file".
_LIST_MARK = re.compile(r"\d+|[a-z]|[ivx]+|file", re.IGNORECASE)


@lru_cache(maxsize=64)
def exact_start(license_id: str, text: str) -> int | None:
    """Where the licence starts in a text that ends with it. None if its words were altered."""
    found = list(_WORD.finditer(text))
    words = "".join(f"{_spelling(word[0])} " for word in found)
    offsets = [0]
    for _ in range(min(_MAX_LEADING_WORDS, len(found) - 1)):
        offsets.append(words.index(" ", offsets[-1]) + 1)

    def as_written(start: int, end: int) -> str:
        first, last = words.count(" ", 0, start), words.count(" ", 0, end) - 1
        return text[found[first].start() : found[last].end()]

    for skipped, offset in enumerate(offsets):
        for template in _templates(license_id):
            if match := template.fullmatch(words, offset):
                slots = [(name, match.span(name)) for name in template.groupindex if match[name]]
                if not all(_fits(name, as_written(*span)) for name, span in slots):
                    return None
                return found[skipped].start()
    return None


def _fits(slot: str, filling: str) -> bool:
    """Whether a slot holds only what it is there for: a list mark, names or a description."""
    if slot.startswith("mark"):
        return bool(_LIST_MARK.fullmatch(filling))
    filling = " ".join(_ADDRESS.sub("", filling).split())
    if _OPERATIVE.search(filling) or has_phrase(PURPOSE_LIMIT + PEOPLE_OR_MONEY, filling):
        return False
    if slot.startswith("description"):
        return True
    # A project may spell its name in lower case, but "this file abroad" is no name.
    words = [word.strip("\"'()[]{}<>,.;:") for word in filling.split()]
    kinds = "".join("w" if word in _WORKS else "?" if _is_unknown(word) else "-" for word in words)
    return not any(pair in kinds for pair in ("??", "w?", "?w"))


def _is_unknown(word: str) -> bool:
    return word.isalpha() and word.islower() and word not in _ORDINARY


@lru_cache(maxsize=4096)
def _spelling(word: str) -> str:
    word = re.sub(r"[- \n]", "", word.lower())
    close = get_close_matches(word, _OFTEN_MISSPELT, n=1, cutoff=0.85)
    return close[0] if close else _SAME_WORD.get(word, word)


@cache
def _templates(license_id: str) -> list[re.Pattern[str]]:
    return [_compiled(template) for template in _sources()[license_id]]


def _compiled(template: str) -> re.Pattern[str]:
    template = " ".join(_REMARK.sub(" ", template).split())
    for loose, strict in _STRICTER.items():
        template = template.replace(loose, strict)
    pieces = []
    tokens = _TEMPLATE_TOKEN.findall(_PLACEHOLDER.sub(r"(( \1 || __20__ ))", template))
    for index, token in enumerate(tokens):
        if token.startswith("__"):
            most = int(token.strip("_"))
            slot = _SLOTS.get(most, "names")
            pieces.append(rf"(?P<{slot}{index}>(?:\S+ ){{0,{most}}}?)")
        else:
            pieces.append(_OPERATORS.get(token) or _literal(token, tokens[index + 1 : index + 2]))
    return re.compile("".join(pieces))


def _literal(word: str, following: list[str]) -> str:
    if following == ["??"]:
        return f"(?:{_spelling(word)} )"
    # A few templates have a space inside a word.
    return _spelling(word) + (" ?" if "".join(following).isalpha() else " ")


@cache
def _sources() -> dict[str, list[str]]:
    """The templates by identifier. The file is no public interface, so the version is pinned."""
    packed = files("licenseclassifier").joinpath("_engine/licenses.json.gz").read_bytes()
    sources = defaultdict(list)
    for entry in json.loads(gzip.decompress(packed)):
        if entry.get("lre"):
            sources[entry["id"]].append(entry["lre"])
    return sources
