"""One-line grants. A sentence counts only if every word of it is understood."""

import re

from mirror.analyzers.licenses.names import read_names

_MAX_LENGTH = 400
SUBJECT = (
    r"(?:(?:the contents of )?this (?:source code form|source code|source file|file|code|software"
    r"|program|module|script|kernel|submission|work|library|project))"
)
#: The GNU notices ask for the program's name before these words.
GNU_OPENING = "is free software"
VERB = (
    r"(?:(?:dual[- ])?licen[cs]ed|released|distributed|(?:made )?available|provided|published"
    r"|open[- ]sourced?)"
)
_PROJECT = r"(?:the )?(?-i:[\w.+-]+(?: [A-Z][\w.+-]*){0,3})(?: project)?"
_USE = r"(?:use|copy|modify|(?:re)?distribute)"
_USED = r"(?:used|copied|modified|(?:re)?distributed|licen[cs]ed)"
_AND = r"(?:,|,? and|,? or|,? and/or)"
_CHOICE = r"(?:,? at your (?:option|choice|discretion),?| \(at your (?:option|choice)\))"
_OPENING = re.compile(
    rf"(?:(?:{SUBJECT} (?:is|are) )?{VERB}(?: to you)?|(?:use of )?{SUBJECT} is(?: covered)?"
    rf"|(?:{SUBJECT} is )?part of {_PROJECT}(?:,|,? and(?: is)?)(?: {VERB})?"
    rf"|(?:I|we) (?:hereby )?(?:release|licen[cs]e|publish) {SUBJECT}"
    rf"|you (?:may|can) (?:choose to )?(?:{_USE}{_AND} ){{0,3}}(?:{_USE}|licen[cs]e) {SUBJECT}"
    rf"|{SUBJECT} (?:may|can) be (?:{_USED}{_AND} ){{0,3}}{_USED}"
    rf"|(?:{SUBJECT}|(?-i:[A-Z]\w+)) {GNU_OPENING}[;:] you can redistribute it and/or modify it)"
    rf"{_CHOICE}?(?: either)? under (?:the terms of )?(?:either(?: of)?:? |your choice of )?"
    rf"|use of {SUBJECT} is governed by "
    r"|[@:]?licen[cs]e ?[:=] ?|@licen[cs]e |licen[cs]e - ",
    re.IGNORECASE,
)
LICENSE_FILE = (
    r"(?:the )?(?:accompanying |included |top[- ]level |root )?(?:file )?"
    r"[\"'`]?(?:licen[cs]e|copying)(?:\.(?:txt|md|rst))?[\"'`]?(?: file)?"
)
_TREE = r"(?:source tree|source code|repository|repo|project|distribution|package|software)"
WHERE = (
    r"(?: (?:in|at) the (?:project |repository |repo )?(?:root|top[- ]level)"
    rf"(?: directory| folder)?(?: of (?:this|the) {_TREE})?"
    rf"|,? (?:(?:distributed|included) with|in|which is part of) this {_TREE}(?: package)?)?"
    r"(?: for (?:the )?(?:more |full |complete )?(?:licen[cs](?:e|ing) )?"
    r"(?:details|information|terms|text))?"
)
_CLOSING = re.compile(
    rf"{_CHOICE}?"
    rf"(?:[,;:]? [(\[]?(?:- )?(?:see|(?:(?:that|which) can be |as )?found in) {LICENSE_FILE}{WHERE}"
    r"(?: or https?://\S+)?[)\]]?"
    r"|[,;:]? [(<]?(?:see )?https?://\S+"
    r'| \(the "licen[cs]e"\))?[.;]?\Z',
    re.IGNORECASE,
)
# Each licence of a choice may say where its text is: "<LICENSE-MIT or https://...>".
_LOCATION = re.compile(r" [(<](?:see )?(?:LICEN[CS]E[\w.-]*(?: or )?)?(?:https?://[^\s)>]+)?[)>]")
_OFFERS_CHOICE = re.compile(
    r"(?i)[,;]? \(?(?:at your (?:option|choice)|(?:you may )?(?:choose|pick) (?:either|one)"
    r"|whichever you prefer)\)?\.?\Z"
)
_ALTERNATIVE = re.compile(
    rf"(?i),? or(?:{_CHOICE}|,? alternatively,?)? (?:under )?(?:the terms of )?"
)
_LINKED_FAMILY = re.compile(
    r"://(?!github\.com/(?:apache|mit-))\S*?\b([al]?gpl|apache|bsd|mpl|mit|by-nc)\b", re.IGNORECASE
)
_TITLE = re.compile(r"\blicen[cs]ed?\b", re.IGNORECASE)
_SELF_DESCRIPTION = re.compile(rf"(?:{SUBJECT} is )?(.+)[ -]licen[cs]ed", re.IGNORECASE)
_DENIAL = re.compile(
    rf"(?:{SUBJECT} is )?not (?:{VERB} under |under |covered by )?(.+?)(?:[ -]licen[cs]ed)?\.?",
    re.IGNORECASE,
)
_OWN_SUBJECT = re.compile(rf"(?:{SUBJECT} is|the \w+)?", re.IGNORECASE)
_NAME = re.compile(f"{SUBJECT}|{_PROJECT}", re.IGNORECASE)


def is_own_subject(lead: str, notice: str) -> bool:
    """Whether the words that lead into a standard notice leave it a grant of this source."""
    is_named = notice.startswith(GNU_OPENING) and _NAME.fullmatch(lead)
    return bool(is_named or _OWN_SUBJECT.fullmatch(lead))


def read_grant(sentence: str) -> str | None:
    """The expression that a sentence such as "Licensed under the MIT License." grants."""
    expression = _granted(sentence) if len(sentence) <= _MAX_LENGTH else None
    return None if expression and links_another(sentence, expression) else expression


def links_another(sentence: str, expression: str) -> bool:
    """Whether a link in the sentence is to a licence of some other family."""
    linked = _LINKED_FAMILY.findall(sentence)
    return any(family.lower() not in expression.lower() for family in linked)


def _granted(sentence: str) -> str | None:
    if opening := _OPENING.match(sentence):
        names, offers_choice = _OFFERS_CHOICE.subn("", sentence[opening.end() :])
        names = _LOCATION.sub("", _CLOSING.sub("", names))
        if offers_choice or "either" in opening[0].lower():
            names = names.replace(" and ", " or ")
        return read_names(_ALTERNATIVE.sub(" or ", names))
    name = _CLOSING.sub("", sentence)
    if described := _SELF_DESCRIPTION.fullmatch(name):
        return read_names(described[1])
    return read_names(name) if _TITLE.search(name) else None


def read_denial(sentence: str) -> str | None:
    """The expression that a sentence such as "This file is not under GPL-3.0." denies."""
    denial = _DENIAL.fullmatch(sentence) if len(sentence) <= _MAX_LENGTH else None
    return read_names(denial[1]) if denial else None
