"""Tell legal wording from technical prose, for sentences that no grant rule has read.

Kernels are full of "may not be modified", "restricted" and "permission", so an everyday word
counts only within a legal phrase, or right beside a grant. A sentence that speaks of a licence
needs review unless it is plainly harmless. Every repeat is bounded, to keep matching linear.
"""

import re
from collections.abc import Iterable
from functools import cache

from mirror.values.licenses import StatementKind

# "Licence", "copyright" and "commercial use" in other languages that comments are written in.
_FOREIGN = (
    *("许可证", "許可證", "版权", "版權", "商用", "商业", "商業", "仅供学习", "转载", "未经授权"),
    *(
        "ライセンス",
        "著作権",
        "라이선스",
        "저작권",
        "лиценз",
        "коммерческ",
        "lizenz",
        "kommerziell",
    ),
    *("licencia", "licença", "licenza"),
)
#: Text without any of these is not read at all, so each phrase below must contain one.
KEYWORDS = (
    *("licen", "spdx", "reuse-ignore", "copyright", "copyleft", "©", "(c) 19", "(c) 20", "rights"),
    *("gpl", "apache", "-clause", "cc-by", "cc by", "cc0", "mpl-", " mit", "(mit", "bsd", "eula"),
    *("commercial", "profit", "proprietar", "confidential", "secret", "patent", "warrant"),
    *("royalt", "agreement", "consent", "permission", "prohibit", "forbid", "author", "domain"),
    *("research", "academic", "education", "personal", "military", "purpose", "use only"),
    *("distribut", "not copy", "not share", "copied", "be shared", "be used", " train", "sold"),
    *("sale", "sell", "property of", "terms of", "free to", "commons", "nda.", "for use by"),
    *("open source", "open-source", "closed source", "closed-source", "export control"),
    *("publish", "competitor", "me before", "us before"),
    *_FOREIGN,
)

_WORK = r"(?:this|the|these|my|our) (?:source )?(?:code|software|files?|work|program|submission)"
_FIELD = r"(?:research|academic|education(?:al)?|personal|non-?profit|military)"
_NEGATION = r"(?:not|no|never|cannot|don't|nor)"
_PURPOSE_LIMIT = (
    r"(?<!commercial or )\bnon[- ]?commercial\b",
    rf"\b{_FIELD}(?: \w+){{0,3}} (?:uses?|usage|purposes?)\b(?! of)",
    rf"\b{_FIELD}[- ]only\b|\b(?:only|solely|not) for {_FIELD}\b",
    r"\b(?:evaluation|internal|competition|private) (?:purposes?|use) only\b"
    r"(?<!internal use only)",
    r"\bcommercial(?:ly| (?:use|usage|purpose|product|licen|application|setting|deploy|gain))"
    r"(?<!non-commercial )",
    r"\b(?:not for|no) (?:profit|(?:re)?sale)\b|\bfor-profit\b",
)
_RESTRICTION = (
    *_PURPOSE_LIMIT,
    r"\bcommercial\b|\bconfidential\b|\btrade secrets?\b|\bunder nda\.",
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
    rf"\bnot (?:copy|share)(?:\W*\Z| {_WORK})",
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
    r"\b(?:other|remaining) rights\b",
    *_FOREIGN,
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


def keywords_in(text: str, among: Iterable[str] = KEYWORDS) -> list[str]:
    """The keywords in raw source text, where a comment may wrap in the middle of a phrase."""
    for mark in ("#", "//", "*", "\\n"):
        text = text.replace(mark, " ")
    words = f" {' '.join(text.lower().split())}"
    return [keyword for keyword in among if keyword in words]


def classify(sentence: str, *, beside_grant: bool) -> StatementKind | None:
    """What kind of statement a sentence is, or None for ordinary prose."""
    if not beside_grant and not keywords_in(sentence):
        return None
    prose = _URL.sub("", sentence).strip()
    if _has(_RESTRICTION, prose):
        return StatementKind.RESTRICTION
    if _has(_LEGAL, prose) or (beside_grant and _may_qualify_a_grant(prose)):
        return StatementKind.UNRECOGNISED
    if _has(_LICENSE, prose):
        harmless = _has(_HARMLESS, prose) and not _has(_OPERATIVE, prose)
        return StatementKind.MENTION if harmless else StatementKind.UNRECOGNISED
    if any(_LICENSE_URL.search(url) for url in _URL.findall(sentence)):
        return StatementKind.MENTION
    return None


def limits_purpose(text: str) -> bool:
    return _has(_PURPOSE_LIMIT, text)


def _may_qualify_a_grant(prose: str) -> bool:
    return _has(_BESIDE_GRANT, prose) or (_has(_LIMIT, prose) and _has(_ACT, prose))


def _has(phrases: tuple[str, ...], text: str) -> bool:
    return _compiled(phrases).search(text) is not None


@cache
def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Compiled on first use: commands that only reconcile never need these."""
    return re.compile("|".join(phrases), re.IGNORECASE)
