"""Tell legal wording from technical prose, for sentences that no grant rule has read.

Kernels are full of "may not be modified", "restricted" and "permission", so an everyday word
counts only within a legal phrase, or right beside a grant. A sentence that speaks of a licence
needs review unless it is plainly harmless. Every repeat is bounded, to keep matching linear.
"""

import re
from enum import IntEnum, auto
from functools import cache

from mirror.analyzers.licenses.keywords import Keywords
from mirror.analyzers.licenses.languages import LEGAL_WORDS, may_be_foreign_terms
from mirror.values.licenses import StatementKind


class Context(IntEnum):
    """How close a sentence stands to a grant. The closer, the less it takes to be terms."""

    APART = auto()
    SAME_PASSAGE = auto()
    BESIDE = auto()


_TAKING = ("copy", "reuse", "share", "distribute", "redistribute", "publish", "republish", "repost")
_TAKING += ("sell", "resell", "submit", "resubmit", "steal", "disclose", "plagiarize", "plagiarise")
_OWN_WORKS = tuple(
    f"{whose} {work}"
    for whose in ("this", "my", "our")
    for work in ("code", "source", "software", "file", "program", "submission", "solution")
)
#: Apart from a grant, text without any of these is not read: each phrase below must contain one.
KEYWORDS = (
    *("licen", "spdx", "reuse-ignore", "copyright", "copyleft", "©", "(c) 19", "(c) 20"),
    *("rights reserved", "other rights", "remaining rights", "restricted rights"),
    *("gpl", "agpl", "lgpl", "apache", "bsd", "cc-by", "cc0", "mpl-1.", "mpl-2.", "eula"),
    *("under mit", "under the mit", "(mit)", "commons", "public domain"),
    *("commercial", "profit", "monetary", "monetiz", "monetis", "for sale", "resale"),
    *("proprietar", "confidential", "trade secret", "under nda", "disclosure", "export control"),
    *("patent", "warranty", "warranties", "royalt", "derivative work"),
    *("consent", "permission", "authoriz", "authoris", "not permitted", "not allowed"),
    *("user agreement", "contributor agreement", "written agreement"),
    *("prohibited", "is forbidden", "are forbidden", "strictly forbidden"),
    *("for research", "research only", "research use", "research purpose", "research and"),
    *("research or", "academic", "education", "personal", "military", "evaluation only"),
    *("use only", "purpose only", "purposes only", "internal use", "for use by", "by competitor"),
    *("redistribut", "no distribution", "for distribution", "or distribut"),
    *("not be used", "never be used", "to be used", "only be used", "shall be used"),
    *("be reused", "be copied", "be shared", "be sold", "be resold", "be distributed"),
    *("be published", "be disclosed", "to train", "training", "train on", "as your own"),
    *("the property of", "sole property", "exclusive property", "intellectual property"),
    *("terms of use", "terms of service", "terms and conditions", "free to use", "free to copy"),
    *("open source", "closed source", "me before", "us before", "this software"),
    *("author first", "authors first", "author before", "authors before"),
    *("you may not", "must cite", "must credit", "citation", "attribution"),
    *("not use or", "not use,", "not modify"),
    *(f"{word} {act}" for word in ("not", "don't", "may") for act in _TAKING),
    *(f"{act} {work}" for act in ("use", "modify", *_TAKING) for work in _OWN_WORKS),
    *LEGAL_WORDS,
)
has_keyword = Keywords(KEYWORDS).occur_in

_WORK = r"(?:this|the|these|my|our) (?:source )?(?:code|software|files?|work|program|submission)"
_FIELD = r"(?:research|academic|education(?:al)?|personal|non-?profit|military)"
_NEGATION = r"(?:not|no|never|cannot|don't|nor)"
_OWN_WORK = rf"(?:{'|'.join(_OWN_WORKS)})\b"
_FORBIDDING = (
    r"\b(?:do not|don't|never|(?:may|must|shall|can) ?not|can't|no ?(?:body|one) may"
    r"|not (?:allowed|permitted|authori[sz]ed) to)"
)
#: A list of verbs that has a way of taking the work in it: "use, copy or modify".
_ACTS = (
    rf"(?:\w+(?:,|,? or|,? and) ){{0,4}}(?:re-?)?(?:{'|'.join(_TAKING)})"
    r"(?:(?:,|,? or|,? and) \w+){0,4}"
)
_PURPOSE_LIMIT = (
    r"(?<!commercial or )\bnon[- ]?commercial\b",
    rf"\b{_FIELD}(?: \w+){{0,3}} (?:uses?|usage|purposes?)\b(?! of)",
    rf"\b{_FIELD}[- ]only\b|\b(?:only|solely|not) for {_FIELD}\b",
    r"\b(?:evaluation|internal|competition|private) (?:purposes?|use) only\b"
    r"(?<!internal use only)",
    r"\bcommercial(?:ly| (?:use|usage|purpose|product|licen|application|setting|deploy|gain))"
    r"(?<!non-commercial )",
    r"\b(?:not for|no) (?:profit|(?:re)?sale)\b|\bfor-profit\b|\bmonetary gain|\bmoneti[sz]e",
)
_RESTRICTION = (
    *_PURPOSE_LIMIT,
    r"\bcommerciale?s?\b|\bconfidential\b|\btrade secrets?\b|\bunder nda\.",
    r"\bproprietary(?:\W*\Z| (?:and|code|software|information|licen|source|to|material)| ?[-.,:;])",
    r"\b(?:is|are) (?:the )?(?:\w+ )?(?:proprietary\b|(?:sole|exclusive|intellectual) property of)",
    rf"{_WORK} (?:is|are|remains) (?:the )?property of",
    r"\bunauthori[sz]ed (?:copy|use|reproduc|distribut|disclos)",
    r"\b(?:written|prior|express|author's|my|our) (?:permission|consent|authori[sz]ation)",
    r"\bwithout (?:\w+ ){0,2}(?:permission|consent)(?:\W*\Z| of| from)",
    r"\b(?:redistribution|reproduction|resale|copying or|disclosure|any use|use of this)\b.{0,120}"
    r"\b(?:prohibited|forbidden|not (?:permitted|allowed))",
    r"\b(?:copying|distribution|sharing|use) (?:is|are) (?:strictly )?(?:prohibited|forbidden)",
    r"\bstrictly prohibited\b",
    r"\b(?:do not|don't|may not|must not|not for|no) (?:\w+,? (?:or |and )?){0,3}"
    r"(?:(?:re-?)?distribut(?:e|ion)|(?:re)?sell)(?:\W*\Z|,| (?:or|this|it|without|allowed)\b)",
    rf"{_FORBIDDING} {_ACTS} {_OWN_WORK}",
    rf"{_WORK}\b.{{0,30}}\b{_NEGATION} (?:to )?be "
    r"(?:used (?:for|by|in|to|without)|copied|shared|sold|(?:re)?distributed)",
    r"\bnot be (?:sold|resold)\b",
    rf"\b{_NEGATION} (?:to be used |be used |use )(?:\w+ ){{0,2}}(?:to train|(?:for|in|as) "
    r"(?:\w+ )?training (?:of|data|an?y?|ai|models?|llms?))\b",
    rf"\b{_NEGATION}\b.{{0,30}}\b(?:ai|llm) training\b|\bnot train on\b",
    r"\b(?:additional|extra|further|other) (?:restrictions|terms)\b.{0,60}licen[cs]e"
    r"|licen[cs]e.{0,60}\b(?:restrictions|(?:additional|extra|further|other) terms)\b",
    r"\bcommons[- ]clause\b|\bnot open[- ]source\b|\A\W*closed[- ]source\b|\bexport control",
    rf"{_WORK} (?:(?:may|can|shall|must) only|shall|is only to) be used\b",
    rf"\b(?:{_NEGATION}|nobody)\b.{{0,30}}\bpublish {_WORK}",
    rf"\bnot for use by\b|\b{_NEGATION}\b.{{0,30}}\bby competitors\b",
    r"\b(?:ask|contact|e-?mail) (?:(?:me|us) before|the authors? (?:first|before))\b",
)
_LEGAL = (
    r"\bpermission (?:is (?:hereby )?granted|to (?:use|copy))",
    r"\bredistributions? (?:and use|of source|in binary)|\byou (?:can|may) redistribute\b",
    r"\bfree to (?:use|copy)(?:,| and| for| this (?:code|software|file))",
    r"\bwarrant(?:y|ies)\b|\broyalt(?:y|ies)\b|\bpatent(?:s|ed)?\b|\bpublic domain\b|\beula\b",
    r"\b(?:user|contributor|disclosure|written) agreement\b|\bterms of (?:use|service)\b",
    r"\bsome rights reserved\b|\bcopyrighted\b|\bcopyright law",
    r"\b(?:other|remaining|restricted) rights\b|\bintellectual property\b",
    r"\bterms and conditions\b|\bderivative works?\b|\bpermission is (?:hereby )?not granted",
    *LEGAL_WORDS,
)
_LICENSE = (
    # "The bound licenses the fast path" is a verb that technical prose uses too.
    r"\b(?:un|sub|re)?licen[cs](?:e|ed|ing|ors?|ees?|es(?! (?:the|an?)\b))\b",
    r"\b(?-i:[AL]?GPL)\b|\b[al]?gpl ?[-v]\d|\bcopyleft\b|\bapache[- ]v?2|\bbsd[- ]\d-clause",
    r"\bcc[- ]by\b|\b(?-i:CC0)\b|\bmpl-\d|\bcreative commons\b",
    r"\bunder (?:the |an? )?(?-i:MIT|BSD|Apache)\b|\((?-i:MIT)\)",
)
_HARMLESS = (
    r"\A\W{0,3}(?:please |also )?(?:see|refer to|read)\b.{0,40}\blicen[cs]e",
    r"\Afor (?:\w+ ){0,4}(?:information|details),? (?:please )?see\b",
    r"\A(?:an? |the )?licen[cs](?:e|ing)(?:\.\w+)?\W*\Z|\blicen[cs]e(?:\.txt|\.md| files?\b)",
    r"\b(?:reading|discussion|article|comparison|overview|todo|unlike|than|inspired)\b",
    r"\b(?:no|not use any|not contain any|without any|avoids?) (?:[al]?gpl|copyleft)",
    r"\bis not (?:licen[cs]ed |released )?(?:under )?(?:the )?[al]?gpl\b",
    r"\Alicensed to the apache software foundation \(asf\) under one or more contributor license"
    r" agreements\.\Z",
)
# These make a sentence about a licence operative, however harmless the rest of it looks.
_OPERATIVE = (
    r"(?<!not )\b(?:licen[cs]ed|released|distributed) under\b",
    r"\b(?:must|only|requires?d?|subject to|governed|except|appl(?:y|ies)|purchase|obtain)\b",
    r"(?<!not )\bcovered by\b|\b(?:is|are) (?:under )?(?:the )?[al]?gpl",
)
# Whole sentences that could be about a buffer or a helper, but could as well be terms.
_CAVEAT = (
    rf"\A\W*(?:\w+: )?(?:please )?(?:you (?:are )?)?{_FORBIDDING} {_ACTS}"
    r"(?: (?:this|it|this kernel))?"
    r"(?:\W*\Z| (?:publicly|externally|elsewhere|anywhere|without (?:ask|credit|attrib)"
    r"|(?:outside|with any|with others)\b))",
    rf"\A\W*(?:\w+: )?(?:(?:{_WORK}|this kernel|software) (?:is )?)?"
    r"(?:strictly |intended )?(?:for )?(?:\w+ )?internal (?:\w+ )?use(?: only\b|\W*\Z)",
    r"\A\W*(?:for )?evaluation only\W*\Z",
    rf"{_FORBIDDING} use {_OWN_WORK}|\bas your own\b",
    r"\byou (?:may not|are not (?:allowed|permitted|authori[sz]ed) to) (?:use|modify|copy)\b",
    r"\A\W*(?:any )?(?:\w+(?:,| or| and) ){0,3}(?:re-?use|use|copying|modifications?|sharing)"
    r"(?:(?:,| or| and) \w+){0,3} (?:is |are )?(?:prohibited|forbidden|not (?:permitted|allowed))"
    r"\W*\Z",
    rf"(?:\A\W*(?:this (?:kernel )?(?:is )?)?|{_OWN_WORK}.{{0,30}})"
    r"(?:may |must |shall )?not (?:to )?be "
    r"(?:reused|copied|shared|published|disclosed|(?:re)?distributed)(?:\W*\Z|,| or\b)",
    r"\b(?:requires?|with explicit|only with) (?:an? )?(?:permission|citation|attribution)\b",
    r"\b(?:attribution|citation) (?:is )?required\b|\bmust (?:cite|credit)\b",
)
# In a passage that grants a licence, these are not about the kernel.
_WITH_GRANT = (
    r"\b(?:redistribut|trademark|freeware|non-?free|free of charge|\w+-party rights)",
    r"\b(?:the|this|these|following|additional|our) (?:agreement|grant)\b|\b(?-i:Agreement)\b",
    r"\brights\b(?! reserved)|\bthe terms (?:at|in)\b",
    r"\b(?:under|to|by) (?:these|the following|the \S+) terms\b",
    r"\byou (?:may not|shall|agree|are (?:not )?(?:required|allowed|permitted|free) to)\b",
    r"\b(?:this|the) software\b(?! pipelin)|\bthis (?:code|work|file) (?:may|shall|cannot)\b",
    r"\bavailable for use\b|\bcrown copyright|\bcopyright protect|\bunpublished work",
    r"\b(?:other|different|separate|own) licen[cs]es?\b|\bexception\b.{0,40}licen[cs]e",
)
_BESIDE_GRANT = (
    r"\b(?:prohibit|forbid|permission|permitted|not allowed|restrictions?\b|attribution)",
    r"\b(?:you|users?) (?:may|must|shall|agree|cannot|can't|need to (?:ask|pay|contact))\b",
    r"\b(?:shall|may not be used|must not be used|not for|do not use|don't use|provided that)\b",
    r"\A(?:except|excluding|but|however|only (?:for|if)|unless)\b",
    r"\b(?:use only|fees?|paid|pay|revoked?|expires?|terms (?:apply|and))\b",
    r"\bfor \w+(?: \w+)? (?:purposes|use)\b|\A\w+(?: \w+)? only\W*\Z|\bthis grant\b",
)
# Terms can be put in too many ways to list. Beside a grant, any limit on an act is taken as one.
_LIMIT = (r"\b(?:not|no|never|nobody|cannot|only|must|requires?|unless|without|before)\b|n't\b",)
_ACT = (
    r"\b(?:(?:re)?us(?:e|ed|age|ing)|shar(?:e|ing)|publish\w*|modify|submit\w*|appl(?:y|ies)"
    r"|cit(?:e|ation)|credit|allowed)\b",
)
_URL = re.compile(r"(?:https?://|www\.)\S+")
_LICENSE_URL = re.compile(r"licen[cs]e|creativecommons", re.IGNORECASE)


def classify(sentence: str, context: Context) -> StatementKind | None:
    """What kind of statement a sentence is, or None for ordinary prose."""
    if context is Context.APART and not has_keyword(sentence):
        return None
    prose = _URL.sub("", sentence).strip().replace("\u2019", "'")
    if _has(_RESTRICTION, prose):
        return StatementKind.RESTRICTION
    if _has(_LEGAL, prose) or _may_qualify_a_grant(prose, context):
        return StatementKind.UNRECOGNISED
    if _has(_CAVEAT, prose):
        return StatementKind.CAVEAT
    if _has(_LICENSE, prose):
        harmless = _has(_HARMLESS, prose) and not _has(_OPERATIVE, prose)
        return StatementKind.MENTION if harmless else StatementKind.UNRECOGNISED
    if any(_LICENSE_URL.search(url) for url in _URL.findall(sentence)):
        return StatementKind.MENTION
    return None


def limits_purpose(text: str) -> bool:
    return _has(_PURPOSE_LIMIT, text)


def _may_qualify_a_grant(prose: str, context: Context) -> bool:
    if context is Context.APART:
        return False
    if _has(_WITH_GRANT, prose) or may_be_foreign_terms(prose):
        return True
    return context is Context.BESIDE and (
        _has(_BESIDE_GRANT, prose) or (_has(_LIMIT, prose) and _has(_ACT, prose))
    )


def _has(phrases: tuple[str, ...], text: str) -> bool:
    return _compiled(phrases).search(text) is not None


@cache
def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Compiled on first use: commands that only reconcile never need these."""
    return re.compile("|".join(phrases), re.IGNORECASE)
