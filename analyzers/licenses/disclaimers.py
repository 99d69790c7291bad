"""Sentences that follow a grant and change nothing: no warranty, no liability, where to read on."""

import re
from collections.abc import Collection, Iterator

_WORK = r"(?:(?:this|the) (?:source )?(?:software|code|file|program|library|kernel|work)|it)"
_EITHER_WAY = r"(?:either |whether )?express(?:ed)? or implied"
# What is disclaimed is a list of these, in any order. None of them can limit a use.
_DISCLAIMED = (
    "a an any all the this of or and for to from in on out with whether either even if including"
    " but not.limited without.even without.limitation express expressed implied kind warranty"
    " warranties conditions guarantee guarantees support merchantability fitness particular purpose"
    " title non.?infringement correctness whatsoever direct indirect incidental special exemplary"
    " consequential claim claims damage damages loss losses other liability action contract tort"
    " otherwise negligence arising resulting caused by connection the.use its.use of.use data"
    " profits dealings software code advised possibility such"
)
_LIST = rf"(?: (?:{'|'.join(_DISCLAIMED.split())})\b){{0,90}}"
_AUTHORS = r"(?:the )?(?:authors?|copyright (?:holders?|owners?)|contributors|I|we)"
_CLAUSE = "|".join(
    (
        r"(?:on an )?as is(?: basis)?",
        r"in the hope that it will be useful",
        rf"(?:without|(?:with |there is )?(?:absolutely )?no) (?:any )?(?:{_EITHER_WAY} )?"
        rf"(?:warrant(?:y|ies)|guarantees?|liability){_LIST}(?: is (?:given|provided|implied))?",
        r"(?:use (?:it |this )?)?at your own risk",
        r"unless required by applicable law or agreed to in writing",
        rf"(?:in no event (?:shall|will) {_AUTHORS}(?: or {_AUTHORS})? be(?: held)? liable"
        rf"|{_AUTHORS} (?:(?:is|are|am) not|(?:shall|will) not be) (?:liable|responsible)"
        rf"|{_AUTHORS} (?:accepts?|assumes?|takes?) no (?:liability|responsibility)){_LIST}",
    )
)
_OPENING = rf"(?:{_WORK} (?:is |comes ))?(?:(?:provided|distributed|supplied|offered) )?"
_DISCLAIMER = (
    rf"(?:disclaimer )?{_OPENING}(?:{_CLAUSE})(?: (?:and |but )?{_OPENING}(?:{_CLAUSE})){{0,4}}"
    r"|this file may not be copied modified or distributed except according to those terms"
)
_GNU = (
    r"\S+(?: \S+)? is distributed in the hope that it will be useful but without any warranty"
    r" without even the implied warranty of merchantability or fitness for a particular purpose"
    r"|see the {name} for more details"
    r"|you should have received a copy of the {name} along with \w+(?: \w+)?"
    r"(?:\W+if not (?:see https?://www\.gnu\.org/licenses/?>?"
    r"|write to the free software foundation[\w\s,.-]{{0,80}}?USA))?"
)
_GNU_KINDS = {"GPL": "", "LGPL": "(?:lesser |library )?", "AGPL": "(?:affero )?"}
_BETWEEN_WORDS = r"""[\s,;:()<"'`*\u201c\u201d-]{1,8}"""


def disclaimers(text: str, granted: Collection[str]) -> Iterator[tuple[int, int]]:
    """The span of each, which is of whole lines. Any GNU notice may name the plain GPL in them."""
    kinds = [words for family, words in _GNU_KINDS.items() if _has_family(granted, family)]
    gnu = [_GNU.format(name=f"GNU {words}general public licen[cs]e") for words in kinds]
    sentence = "|".join([*gnu, _DISCLAIMER]).replace(" ", _BETWEEN_WORDS)
    whole = rf"""^["']?(?:{sentence})["')]?[.!]?$"""
    return (match.span() for match in re.finditer(whole, text, re.IGNORECASE | re.MULTILINE))


def _has_family(granted: Collection[str], family: str) -> bool:
    return any(expression.startswith(f"{family}-") for expression in granted)
