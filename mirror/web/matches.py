"""The lines that a source shares with each of its origins, for showing side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mirror.api import Mirror
from mirror.results import SubmissionReport
from mirror.values.errors import MirrorError
from mirror.values.provenance import Origin, OriginKind, Span
from mirror.web import links
from mirror.web.browser import Browser
from mirror.web.highlighting import SourceLine, excerpt, source_lines

_MOST_ORIGINS = 4
_MOST_FRAGMENTS = 3
_MOST_LINES = 24


@dataclass(frozen=True)
class Side:
    span: Span
    #: The first of the span's lines.
    lines: Sequence[SourceLine]


@dataclass(frozen=True)
class Match:
    origin: Origin
    #: Here and there, for the longest fragments. Empty where the other text cannot be shown.
    pairs: Sequence[tuple[Side, Side]] = ()
    #: Of the dataset that the other submission came in. None for an upstream file.
    dataset_terms: str | None = None
    #: The address of the page that lists the other text, if that can be shown.
    page: str | None = None


def matches(
    mirror: Mirror, browser: Browser, report: SubmissionReport, source: bytes
) -> Iterator[Match]:
    """One for each origin that was measured. Only the first few have their lines."""
    measured = [origin for origin in report.origins if origin.kind is not OriginKind.CITED]
    ours = source_lines(source) if measured else []
    for place, origin in enumerate(measured):
        is_shown = place < _MOST_ORIGINS and origin.lines
        theirs = _target_source(mirror, browser, origin) if is_shown else None
        if theirs is None:
            yield Match(origin)
            continue
        fragments = zip(origin.lines, origin.target_lines, strict=True)
        longest = sorted(fragments, key=lambda pair: pair[0][0] - pair[0][1])[:_MOST_FRAGMENTS]
        here, there = zip(*sorted(longest), strict=True)
        pairs = zip(_sides(ours, here), _sides(source_lines(theirs), there), strict=True)
        page = links.submission(origin.target)
        if origin.upstream:
            page = links.related_file(report.id, origin.upstream.digest)
        yield Match(origin, list(pairs), _dataset_terms(mirror, origin), page)


def _target_source(mirror: Mirror, browser: Browser, origin: Origin) -> bytes | None:
    if origin.upstream:
        return browser.upstream_source(origin.upstream)
    try:
        return mirror.source(origin.target)
    except MirrorError:
        return None


def _dataset_terms(mirror: Mirror, origin: Origin) -> str | None:
    if origin.upstream:
        return None
    return next(mirror.audit_licenses(origin.target)).license.dataset_terms


def _sides(lines: Sequence[str], spans: Sequence[Span]) -> list[Side]:
    shown = [range(first, last + 1)[:_MOST_LINES] for first, last in spans]
    found = excerpt(lines, sorted({number for numbers in shown for number in numbers}))
    return [
        Side(span, [line for line in found if line.number in numbers])
        for span, numbers in zip(spans, shown, strict=True)
    ]
