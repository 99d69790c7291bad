"""Copyright notices. They say whom to credit, and give no permission."""

import re
from collections.abc import Iterator, Sequence

from mirror.analyzers.licenses.sentences import Sentence

_SIGN = r"(?:\([cC]\)|©|\ufffd)"  # The last is a © that was not saved as UTF-8.
_COMPANY = r"[\w&, ]{0,40}\b(?i:corporation\b|inc\.|ltd\.|gmbh\b)"
# A bare "(c)" is more often the third item of a list, so it needs a year or a company.
_NOTICE = re.compile(
    r"SPDX-(?:File|Snippet)CopyrightText:"
    rf"|(?:Portions |{_SIGN} )?\b(?i:copyright):? ?(?:{_SIGN}|\d{{4}}|{_COMPANY})"
    r"|\b(?:Copyright|COPYRIGHT|copyright(?=:)):? (?:by |the )?(?!(?i:notice|holder|law|act))[A-Z]"
    rf"|©|\([cC]\) (?:(?:19|20)\d\d|(?=[A-Z]){_COMPANY})|\A(?i:all rights reserved)"
)
_LACKS_HOLDER = re.compile(r"(?:\d{4}|\([cC]\)|©|,|&|\b(?:by|and|of|the))\Z")
_ANOTHER_HOLDER = re.compile(r"(?:19|20)\d\d(?:[-, ]+\d+)*,? [A-Z]")
_NOT_A_HOLDER = re.compile(r"licen[cs]|permission|redistribut|SPDX", re.IGNORECASE)
# Only names, years and addresses, so that no word can qualify the grant after them.
_THEN_GRANT = re.compile(
    r"((?:(?:\([cC]\)|©|[A-Z\d&<][^ ]{0,80}|by|and) ){1,12}?(?:[A-Z\d<][^ ]{0,80}?))"
    r"(?:[,;] | [-\u2013\u2014|]+ | (?=\())\(?([^()]+)\)?\.?"
)


def notices(lines: Sequence[str]) -> Iterator[Sentence]:
    """Each notice, from where it starts in its line to the last holder that it names."""
    for first, line in enumerate(lines):
        if start := _NOTICE.search(line):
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
