"""The links and credits in a source's comments. They are its author's word, and prove nothing."""

import re
from collections.abc import Iterator

from mirror.analyzers.licenses.keywords import Keywords
from mirror.analyzers.licenses.lexer import tokens
from mirror.analyzers.licenses.passages import Placement, passages
from mirror.analyzers.provenance.text import plain
from mirror.values.provenance import Citation

_MAX_CITATIONS = 50
_LONGEST_TARGET, _LONGEST_WORDS = 300, 80
_HOSTS = ("github.com", "gitlab.com", "huggingface.co", "arxiv.org")
_CREDITS = (
    "adapted from",
    "ported from",
    "borrowed from",
    "vendored from",
    "incorporates code from",
    "based on code from",
    "inspired by",
    "credit to",
    "credits to",
)
_LABELS = ("credit:", "credits:", "author:", "authors:")
# These are mostly said of data: "copied from shared memory", "based on the block size".
_LOOSE_CREDITS = (
    *("copied from", "taken from", "derived from", "modified from", "forked from"),
    *("based on", "thanks to"),
)
_KEYWORDS = Keywords(
    ("http:", "https:", "arxiv", *_HOSTS, *_CREDITS, *_LABELS, *_LOOSE_CREDITS, "by @")
)

_LINK = re.compile(
    rf"(?:https?://|\b(?:{'|'.join(map(re.escape, _HOSTS))})/)[^\s<>\"'`]+"
    r"|\barXiv: ?\d{4}\.\d{4,5}",
    re.IGNORECASE,
)
_LICENSE_LINK = re.compile(r"(?i)(?:apache|gnu|opensource|spdx|creativecommons)\.org/licen[cs]e")
_CREDIT = re.compile(rf"(?i)\b(?:{'|'.join(_CREDITS + _LABELS)}):? *(?=\w|@)")
_LOOSE_CREDIT = re.compile(rf"(?i)\b(?:{'|'.join(_LOOSE_CREDITS)}):? *(?=\w|@)")
_BY_ACCOUNT = re.compile(r"(?i)\b(?:kernel|code|written|made|solution|submission) by (@[\w-]+)")
_NAMES_A_WORK = re.compile(
    r"\w['\u2019]s (?:\w+ )?(?:submission|solution|entry)\b|"
    r"(?<!\w)@\w|\b[A-Z]\w+['\u2019]s\b|\bet al\b|\w/[\w.-]+\.(?:py|cuh?|h|hpp|cpp)\b"
    r"|(?i:\b(?:tutorial|paper|blog|repo|repository|cutlass|deepgemm|deepseek|flash.?att\w*|vllm"
    r"|sglang|aiter|liger|thunderkittens|flashinfer|composable.kernel)\b)"
)
_END_OF_CREDIT = re.compile(
    r"[,;:()]|\.(?: |$)| (?:[-\u2013\u2014]+ |(?:licen[cs]ed|released|under)\b)"
)


def find_citations(source: bytes) -> tuple[Citation, ...]:
    """The first mention of each target, in line order."""
    if not _KEYWORDS.occur_in(source):
        return ()
    found: dict[str, Citation] = {}
    text = plain(source).decode(errors="replace")
    for passage in passages(text, tokens(text), _KEYWORDS.occur_in):
        if passage.placement is not Placement.DATA:
            lines = zip(["", *passage.lines], passage.lines, passage.numbers, strict=False)
            for before, line, number in lines:
                # A link on a line of its own ends the sentence above, which says why it is there.
                is_alone = not any(map(str.isalpha, _LINK.sub("", line)))
                words = f"{before} {line}".strip() if is_alone else line
                for target in _targets(line):
                    found.setdefault(target, Citation(target, number, words[:_LONGEST_TARGET]))
    return tuple(sorted(found.values(), key=lambda citation: citation.line))[:_MAX_CITATIONS]


def _targets(line: str) -> Iterator[str]:
    if links := _LINK.findall(line):
        yield from (_trimmed(link) for link in links if not _LICENSE_LINK.search(link))
    elif credit := _CREDIT.search(line):
        yield _words(line[credit.end() :])
    elif credit := _BY_ACCOUNT.search(line):
        yield credit[1]
    elif (credit := _LOOSE_CREDIT.search(line)) and _NAMES_A_WORK.search(
        words := _words(line[credit.end() :])
    ):
        yield words


def _trimmed(link: str) -> str:
    """Without the punctuation of the sentence round it."""
    link = link[:_LONGEST_TARGET].rstrip(".,;:!?]}")
    return link.rpartition(")")[0] if link.count(")") > link.count("(") else link


def _words(rest: str) -> str:
    return _END_OF_CREDIT.split(rest[:_LONGEST_WORDS], maxsplit=1)[0].strip()
