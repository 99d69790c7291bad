"""The phrases that mark legal wording. Every repeat is bounded, to keep matching linear."""

from mirror.analyzers.licenses.languages import LEGAL_WORDS

_TAKING = (
    *("copy", "reuse", "share", "distribute", "redistribute", "publish", "republish", "repost"),
    *("sell", "resell", "submit", "resubmit", "steal", "disclose", "plagiarize", "plagiarise"),
)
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
    *("sspl", "busl", "eupl", "cddl", "epl-1.", "epl-2.", "polyform", "openrail"),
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
    *("property of", "sole property", "exclusive property", "intellectual property"),
    *("terms of use", "terms of service", "terms and conditions", "free to use", "free to copy"),
    *("open source", "closed source", "me before", "us before", "this software"),
    *("author first", "authors first", "author before", "authors before"),
    *("you may not", "must cite", "must credit", "citation", "attribution"),
    *("not use or", "not use,", "not modify", "corporation", "inc.", "ltd.", "gmbh"),
    *("without asking", "before using", "before reusing", "before copying", "before sharing"),
    *("weapon", "surveillance", "noai", "to an llm", "to any llm", "to an ai", "to any ai"),
    *(f"{word} {act}" for word in ("not", "don't", "may") for act in _TAKING),
    *(f"{act} {work}" for act in ("use", "modify", *_TAKING) for work in _OWN_WORKS),
    *LEGAL_WORDS,
)
#: Patterns for lower-cased text. "(c) Example" is a notice, and `float(c)` is not.
GUARDED_KEYWORDS = {"(c)": r"\(c\)(?<![\w>)\]]\(c\)) +[a-z]"}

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
PURPOSE_LIMIT = (
    r"(?<!commercial or )\bnon[- ]?commercial\b",
    rf"\b{_FIELD}(?: \w+){{0,3}} (?:uses?|usage|purposes?)\b(?! of)",
    rf"\b{_FIELD}[- ]only\b|\b(?:only|solely|not) for {_FIELD}\b",
    r"\b(?:evaluation|internal|competition|private) (?:purposes?|use) only\b"
    r"(?<!internal use only)",
    r"\bcommercial(?:ly| (?:use|usage|purpose|product|licen|application|setting|deploy|gain))"
    r"(?<!non-commercial )",
    r"\b(?:not for|no) (?:profit|(?:re)?sale)\b|\bfor-profit\b|\bmonetary gain|\bmoneti[sz]e",
)
RESTRICTION = (
    *PURPOSE_LIMIT,
    r"\bcommerciale?s?\b|\bconfidential\b(?! comput)|\btrade secrets?\b|\bunder nda(?:\.|\W*\Z)",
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
    rf"\b{_NEGATION}\b.{{0,40}}\b(?:weapons|surveillance)\b|\bnoai\b",
    rf"{_FORBIDDING} (?:feed|give|show|paste|upload) (?:this|it)\b.{{0,12}}to any? (?:llm|ai)\b",
    r"\b(?:ask|contact|e-?mail) (?:(?:me|us) before|the authors? (?:first|before))\b",
)
LEGAL = (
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
LICENSE = (
    # "The bound licenses the fast path" is a verb that technical prose uses too.
    r"\b(?:un|sub|re)?licen[cs](?:e|ed|ing|ors?|ees?|es(?! (?:the|an?)\b))\b",
    r"\b(?-i:[AL]?GPL)\b|\b[al]?gpl ?[-v]\d|\bcopyleft\b|\bapache[- ]v?2|\bbsd[- ]\d-clause",
    r"\bcc[- ]by\b|\b(?-i:CC0)\b|\b[me]pl[- ]\d|\bcreative commons\b",
    r"\b(?-i:SSPL|BUSL|EUPL|CDDL)\b|\bpolyform\b|\bopenrail",
    r"\bunder (?:the |an? )?(?-i:MIT|BSD|Apache)\b|\((?-i:MIT)\)",
)
HARMLESS = (
    r"\A\W{0,3}(?:please |also )?(?:see|refer to|read)\b.{0,40}\blicen[cs]e",
    r"\Afor (?:\w+ ){0,4}(?:information|details),? (?:please )?see\b",
    r"\A(?:an? |the )?licen[cs](?:e|ing)(?:\.\w+)?\W*\Z|\blicen[cs]e(?:\.txt|\.md| files?\b)",
    r"\A\(licen[cs]e (?:begin|end)\)\Z",
    r"\b(?:reading|discussion|article|comparison|overview|todo|unlike|than|inspired)\b",
    r"\b(?:no|not use any|not contain any|without any|avoids?) (?:[al]?gpl|copyleft)",
    r"\bis not (?:licen[cs]ed |released )?(?:under )?(?:the )?[al]?gpl\b",
    r"\Alicensed to the apache software foundation \(asf\) under one or more contributor license"
    r" agreements\.\Z",
)
# These make a sentence about a licence operative, however harmless the rest of it looks.
OPERATIVE = (
    r"(?<!not )\b(?:licen[cs]ed|released|distributed) under\b",
    r"\b(?:must|only|requires?d?|subject to|governed|except|appl(?:y|ies)|purchase|obtain)\b",
    r"\b(?:conditions|exceptions|enterprise)\b|gpl.{0,60}\bsee (?:the )?licen",
    r"(?<!not )\bcovered by\b|\b(?:is|are) (?:under )?(?:the )?[al]?gpl",
    # This takes the file out of its repository's licence.
    r"\b(?:not|exempt|excluded|outside)\b.{0,80}(?:\blicen[cs]e file|(?-i:LICEN[CS]E))",
)
LINK_LABEL = (r"\Alicen[cs]e ?:\W*\Z",)
# Whole sentences that could be about a buffer or a helper, but could as well be terms.
CAVEAT = (
    rf"\A\W*(?:\w+: )?(?:please )?(?:you (?:are )?)?{_FORBIDDING} {_ACTS}"
    r"(?: (?:this|it|this kernel))?"
    r"(?:\W*\Z| (?:publicly|externally|elsewhere|anywhere|without (?:ask|credit|attrib)"
    r"|(?:outside|with any|with others)\b))",
    rf"\A\W*(?:\w+: )?(?:(?:{_WORK}|this kernel|software) (?:is )?)?"
    r"(?:strictly |intended )?(?:for )?(?:\w+ )?internal (?:\w+ )?use(?: only\b|\W*\Z)",
    r"\A\W*(?:for )?evaluation only\W*\Z",
    r"\A\W*(?:the )?property of (?-i:[A-Z][a-z])",
    rf"{_FORBIDDING} (?:re-?)?use(?: this| it)? without asking\b",
    r"\A\W*(?:please )?(?:ask|contact|e-?mail) (?:\S+ ){0,3}before "
    r"(?:(?:re)?using|copying|sharing)(?: this| it)?\W*\Z",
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
# Groups of people, payment and purposes. Neither kernels nor short licence texts mention these.
PEOPLE_OR_MONEY = (
    r"\b(?:companies|corporations|businesses|enterprises|startups|employe[er]s?"
    r"|students|individuals|hobby(?:ists?)?|governments)\b",
    r"\b(?:money|revenue|payments?|owes?|purchase|donat(?:e|ion)|subscription)\b|[$€£] ?\d",
    r"\bbuy an? (?:seat|licen)|\b(?:teaching|weapons?|surveillance|evil|forbids?)\b",
    r"\bnuclear (?:facilit|power|plant)",
)
# In a passage that grants a licence, these are not about the kernel.
WITH_GRANT = (
    *PEOPLE_OR_MONEY,
    r"\b(?:liable|liability|approval|embargo|property of|keep (?:this|it) (?:private|secret))\b",
    r"\b(?:is|are|remains?) all rights reserved|\blater version\b",
    r"\b(?:redistribut|trademark|freeware|non-?free|free of charge|\w+-party rights)",
    r"\b(?:the|this|these|following|additional|our) (?:agreement|grant)\b|\b(?-i:Agreement)\b",
    r"\brights\b(?! reserved)|\bthe terms (?:at|in)\b",
    r"\b(?:under|to|by) (?:these|the following|the \S+) terms\b",
    r"\byou (?:may not|shall|agree|are (?:not )?(?:required|allowed|permitted|free) to)\b",
    r"\b(?:this|the) software\b(?! pipelin)|\bthis (?:code|work|file) (?:may|shall|cannot)\b",
    r"\bavailable for use\b|\bcrown copyright|\bcopyright protect|\bunpublished work",
    r"\b(?:other|different|separate|own) licen[cs]es?\b|\bexception\b.{0,40}licen[cs]e",
)
BESIDE_GRANT = (
    r"\b(?:prohibit|forbid|permission|permitted|not allowed|restrictions?\b)",
    r"\b(?<!original )attribution",
    r"\b(?:you|users?) (?:may|must|shall|agree|cannot|can't|need to (?:ask|pay|contact))\b",
    r"\b(?:shall|may not be used|must not be used|not for|provided that)\b",
    r"\A(?:or|except|excluding|but|however|only (?:for|if)|unless)\b",
    r"\b(?:use only|fees?|paid|pay|revoked?|expires?|terms (?:apply|and))\b",
    r"\bfor \w+(?: \w+)? (?:purposes|use)\b|\A\w+(?: \w+)? only\W*\Z|\bthis grant\b",
)
# Terms can be put in too many ways to list. Beside a grant, any limit on an act is taken as one.
LIMIT = (r"\b(?:not|no|never|nobody|cannot|only|must|requires?|unless|without|before)\b|n't\b",)
ACT = (
    r"\b(?:(?:re)?us(?:e|ed|age|ing)|shar(?:e|ing)|publish\w*|modify|submit\w*|appl(?:y|ies)"
    r"|cit(?:e|ation)|credit|allowed)\b",
)
# A limit that names one of these is advice on running the kernel.
TECHNICAL = (
    r"\b(?:memory|smem|atomics?|streams?|threads?|warps?|tensors?|inputs?|buffers?|registers?"
    r"|(?:auto|automatically |auto-)generated"
    r"|dtypes?|shapes?|tiles?|autotun\w+|b?f(?:p|loat)?(?:4|8|16|32|64)|cublas|tma)\b",
)
