"""Copyright notices. They say whom to credit, and give no permission."""

import re
from collections.abc import Iterator, Sequence

from mirror.analyzers.licenses.sentences import Sentence

_SIGN = r"(?:\([cC]\)|©|\ufffd)"  # The last is a © that was not saved as UTF-8.
_COMPANY = (
    r"[\w&, ]{0,40}\b(?:(?i:corporation\b|inc\.|ltd\.|gmbh\b)"
    r"|(?:Inc|Ltd|LLC|Corp|Limited|University|Authors|Contributors)\b)"
)
_NO_NAME = r"(?i:notice|holder|owner|law|act|licen|header|line|statement|info|and|is|for)s?\b"
# A bare "(c)" is more often the third item of a list, so it needs a year or a name.
_NOTICE = re.compile(
    r"SPDX-(?:File|Snippet)CopyrightText:"
    rf"|(?:Portions |{_SIGN} )?\b(?i:copyright):? ?(?:{_SIGN}|\d{{4}}|{_COMPANY})"
    r"|\b(?:Copyright|COPYRIGHT|copyright(?=:)):? (?:by |the )?(?!(?i:notice|holder|law|act))[A-Z]"
    rf"|\ACopyright:? (?!{_NO_NAME})[\w@]"
    rf"|©|\([cC]\) (?:(?:19[7-9]|20[0-3])\d\b|(?=[A-Z]){_COMPANY})|\A(?i:all rights reserved)"
    r"|\A\(C\) [A-Z][a-z]+(?: [A-Z][a-z]*\.?){1,3}(?: <\S+>)?(?:\Z|[.,]? All rights)"
)
_SECOND_ITEM = re.compile(r"(?:\A|\s)\(([bB])\) ")
_SURELY_A_HOLDER = re.compile(rf"{_COMPANY}|(?i:rights reserved|copyright)")
_LACKS_HOLDER = re.compile(r"(?:\d{4}|\([cC]\)|©|,|&|\b(?:by|and|of|the|All|rights))\Z")
_ANOTHER_HOLDER = re.compile(r"(?:19|20)\d\d(?:[-, ]+\d+)*,? [A-Z]")
_NOT_A_HOLDER = re.compile(r"licen[cs]|permission|redistribut|SPDX", re.IGNORECASE)
# Only names, years and addresses, so that no word can qualify the grant after them.
_THEN_GRANT = re.compile(
    r"((?:(?:\([cC]\)|©|[A-Z\d&<][^ ]{0,80}|by|and) ){1,12}?(?:[A-Z\d<][^ ]{0,80}?))"
    r"(?:[,;] | [-\u2013\u2014|]+ | (?=\())\(?([^()]+)\)?\.?"
)


def notices(lines: Sequence[str]) -> Iterator[Sentence]:
    """Each notice, from where it starts in its line to the last holder that it names."""
    third_item = None
    for first, line in enumerate(lines):
        if item := _SECOND_ITEM.search(line):
            third_item = "(c)" if item[1] == "b" else "(C)"
        if start := _NOTICE.search(line):
            if third_item and start[0].startswith(third_item) and not _SURELY_A_HOLDER.search(line):
                third_item = None
                continue
            last = first
            while last + 1 < len(lines) and _continues(lines[last], lines[last + 1]):
                last += 1
            yield Sentence(" ".join(lines[first : last + 1])[start.start() :], first, last)


def is_notice(line: str) -> bool:
    return _NOTICE.match(line) is not None


def split_notice(sentence: str) -> tuple[str, str] | None:
    """The notice and the rest of a line such as "Copyright 2025 Example Org, MIT License"."""
    parts = _THEN_GRANT.fullmatch(sentence) if is_notice(sentence) else None
    return (parts[1], parts[2]) if parts else None


def _continues(previous: str, line: str) -> bool:
    if not line or _NOTICE.search(line) or _NOT_A_HOLDER.search(line):
        return False
    return bool(_LACKS_HOLDER.search(previous[-8:]) or _ANOTHER_HOLDER.match(line))
