"""Who had a stretch of code first: this upstream, another, or the source itself."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from mirror.analyzers.licenses.compatibility import is_permissive
from mirror.values.licenses import NOASSERTION
from mirror.values.provenance import UpstreamFile, UpstreamMatch

# Two matches of one stretch seldom end on the same line.
_COVERED = 0.9


class Precedence(NamedTuple):
    #: The licence that the match brings to the source.
    license: str | None
    #: Why the code may not be this upstream's.
    doubt: str | None = None


def precedence(
    match: UpstreamMatch,
    file: UpstreamFile,
    every: Sequence[tuple[UpstreamMatch, UpstreamFile]],
    submitted: datetime | None,
) -> Precedence | None:
    """None if an earlier upstream takes the credit. Where the order is unknown, each keeps it.

    Dates can be forged, so they never rule out a licence that is not permissive. They only put it
    in doubt, which a person has to settle.
    """
    lines = set(range(match.line, match.end_line + 1))
    covered: set[int] = set()
    earlier = []
    for other, theirs in every:
        is_earlier = theirs.project != file.project and other.not_after < match.not_before
        if is_earlier and (shared := lines.intersection(range(other.line, other.end_line + 1))):
            covered |= shared
            earlier.append(theirs)
    if len(covered) >= _COVERED * len(lines):
        if is_permissive(file.license) or all(theirs.license == file.license for theirs in earlier):
            return None
        return _in_doubt(file, min(theirs.project for theirs in earlier))
    if submitted and submitted.timestamp() < match.not_before:
        if is_permissive(file.license):
            return Precedence(None, "the project got this code after the source was submitted")
        return _in_doubt(file, "the source")
    return Precedence(file.license)


def _in_doubt(file: UpstreamFile, first: str) -> Precedence:
    terms = "no known licence" if file.license == NOASSERTION else file.license
    said = f"the project has this code under {terms}, and only dates say that {first} had it first"
    return Precedence(NOASSERTION, said)
