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
_OPENING = re.compile(
    rf"(?:(?:{SUBJECT} (?:is|are) )?{VERB}|{SUBJECT} is"
    rf"|(?:{SUBJECT} is )?part of {_PROJECT}(?:,|,? and(?: is)?)(?: {VERB})?"
    rf"|(?:(?:I|we) (?:hereby )?(?:release|licen[cs]e|publish)|you may use) {SUBJECT})"
    r" under (?:the terms of )?(?:either (?:of )?)?"
    rf"|use of {SUBJECT} is governed by "
    r"|[@:]?licen[cs]e ?[:=] ?|@licen[cs]e ",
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
    r"(?:,? at your (?:option|choice))?"
    rf"(?:[,;:]? [(\[]?(?:- )?(?:see|(?:that can be |as )?found in) {LICENSE_FILE}{WHERE}[)\]]?"
    r"|[,;:]? [(<]?(?:see )?https?://\S+"
    r'| \(the "licen[cs]e"\))?[.;]?\Z',
    re.IGNORECASE,
)
_LINKED_FAMILY = re.compile(r"://\S*?\b([al]?gpl|apache|bsd|mpl|mit|by-nc)\b", re.IGNORECASE)
_TITLE = re.compile(r"\blicen[cs]ed?\b", re.IGNORECASE)
_SELF_DESCRIPTION = re.compile(rf"(?:{SUBJECT} is )?(.+)[ -]licen[cs]ed", re.IGNORECASE)
_DENIAL = re.compile(
    rf"(?:{SUBJECT} is )?not (?:{VERB} under |under |covered by )?(.+?)(?:[ -]licen[cs]ed)?\.?",
    re.IGNORECASE,
)
_OWN_SUBJECT = re.compile(rf"(?:{SUBJECT} is|the \w+)?", re.IGNORECASE)
_NAME = re.compile(_PROJECT, re.IGNORECASE)


def is_own_subject(lead: str, notice: str) -> bool:
    """Whether the words that lead into a standard notice leave it a grant of this source."""
    is_named = notice.startswith(GNU_OPENING) and _NAME.fullmatch(lead)
    return bool(is_named or _OWN_SUBJECT.fullmatch(lead))


def read_grant(sentence: str) -> str | None:
    """The expression that a sentence such as "Licensed under the MIT License." grants."""
    expression = _granted(sentence) if len(sentence) <= _MAX_LENGTH else None
    linked = _LINKED_FAMILY.search(sentence)
    if expression and linked and linked[1].lower() not in expression.lower():
        return None
    return expression


def _granted(sentence: str) -> str | None:
    if opening := _OPENING.match(sentence):
        return read_names(_CLOSING.sub("", sentence[opening.end() :]))
    name = _CLOSING.sub("", sentence)
    if described := _SELF_DESCRIPTION.fullmatch(name):
        return read_names(described[1])
    return read_names(name) if _TITLE.search(name) else None


def read_denial(sentence: str) -> str | None:
    """The expression that a sentence such as "This file is not under GPL-3.0." denies."""
    denial = _DENIAL.fullmatch(sentence) if len(sentence) <= _MAX_LENGTH else None
    return read_names(denial[1]) if denial else None
