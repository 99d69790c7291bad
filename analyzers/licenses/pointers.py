"""Headers that leave the terms to a licence file, as in "BSD-style license found in LICENSE"."""

import re

from mirror.analyzers.licenses.expressions import terms
from mirror.analyzers.licenses.grants import LICENSE_FILE, SUBJECT, VERB, WHERE
from mirror.values.licenses import NOASSERTION, LicenseStatement

#: The identifiers that a family's name can stand for. `BSD-Protection`, for one, is copyleft.
_FAMILIES = {
    "bsd": r"0BSD|BSD-[1-4]-Clause(?:-Clear|-Patent)?",
    "mit": r"MIT|MIT-0|X11",
    "apache": r"Apache-[\d.]+(?: WITH LLVM-exception)?",
    "mpl": r"MPL-[\d.]+",
    **{name: rf"{name.upper()}-[\d.]+-(?:only|or-later)" for name in ("gpl", "lgpl", "agpl")},
}
_FAMILY = rf"(?:GNU )?(?P<family>{'|'.join(_FAMILIES)})(?:[- ](?:style|like|type))?"
_FOUND = r"(?:(?:that|which) (?:can be|is) |as )?(?:(?:found|described|stated|specified|given) )?in"
_GOVERNS = re.compile(
    rf"(?:(?:{SUBJECT} is )?(?:{VERB} (?:under|(?=as ))|subject to)"
    rf"|use of {SUBJECT} is governed by) ?(?:the terms (?:and conditions )?(?:of )?)?"
    rf"(?:(?:the |an? )?(?:{_FAMILY} )?licen[cs]e)?(?:,? ?{_FOUND}|[,;] see)? ?"
    rf"{LICENSE_FILE}{WHERE}\.?",
    re.IGNORECASE,
)
_REFERS = re.compile(
    r"(?:for (?:the |more |full )*(?:licen[cs](?:e|ing) )?(?:details|information|terms),? "
    r"|licen[cs]e: )?\(?(?:please )?(?:see|refer to|the (?:full )?licen[cs]e is in) "
    rf"{LICENSE_FILE}{WHERE}\)?\.?",
    re.IGNORECASE,
)
#: A statement keeps no more of its text, and `describes` reads the family from that.
_MAX_LENGTH = 200


def is_pointer(sentence: str) -> bool:
    """Whether every word of a sentence does no more than send the reader to a licence file."""
    return len(sentence) <= _MAX_LENGTH and bool(
        _GOVERNS.fullmatch(sentence) or _REFERS.fullmatch(sentence)
    )


def describes(pointer: LicenseStatement, expression: str) -> bool:
    """Whether a licence file under `expression` can be the one that the pointer means."""
    if expression == NOASSERTION:
        return False
    family = _family(pointer)
    return not family or all(re.fullmatch(_FAMILIES[family], term) for term in terms(expression))


def repeats(pointer: LicenseStatement, granted: str) -> bool:
    """Whether a pointer adds nothing to a licence that the header grants by name."""
    if _REFERS.fullmatch(pointer.text):
        return True
    return bool(_family(pointer)) and describes(pointer, granted)


def _family(pointer: LicenseStatement) -> str | None:
    named = re.search(rf"\b{_FAMILY}\b", pointer.text, re.IGNORECASE)
    return named["family"].lower() if named else None
