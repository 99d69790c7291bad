"""Whether one submission shares enough with another to be derived from it."""

from collections.abc import Iterable, Mapping

import numpy as np

from mirror.analyzers.provenance.alignment import LexedCode, Stretch, align
from mirror.analyzers.provenance.shingles import LENGTH
from mirror.analyzers.provenance.sketches import sampled_places
from mirror.analyzers.provenance.tokens import Mask
from mirror.values.provenance import Fragment, Span

# In the units of `Stretch.contexts`. A line of code brings about three.
_MIN_IN_A_STRETCH = 12
_MIN_CONTEXTS, _AMPLE_CONTEXTS = 60, 300
_MIN_SHARE = 0.25


def borrowed(
    ours: LexedCode, theirs: LexedCode, elsewhere: Mapping[int, bool], explained: Iterable[Span]
) -> list[Fragment]:
    """What `ours` took from another author, or nothing if chance or idiom could explain it.

    `elsewhere` says of each hash of our sketch whether its text is known to come from elsewhere.
    That text does not count, and nor do the `explained` lines.
    """
    skipped = _nearest(ours, elsewhere)
    for first, last in explained:
        skipped |= (ours.tokens.lines >= first) & (ours.tokens.lines <= last)
    stretches = _long_stretches(ours, theirs, skipped)
    contexts = sum(stretch.contexts for stretch in stretches)
    share = sum(stretch.fragment.share for stretch in stretches)
    is_much = share >= _MIN_SHARE * (1 - skipped.mean())
    is_derived = contexts >= _AMPLE_CONTEXTS or (contexts >= _MIN_CONTEXTS and is_much)
    return [stretch.fragment for stretch in stretches] if is_derived else []


def revised(ours: LexedCode, theirs: LexedCode) -> list[Fragment]:
    """What `ours` keeps of its own author's earlier source, or nothing if that is little."""
    kept = [stretch.fragment for stretch in _long_stretches(ours, theirs)]
    return kept if sum(fragment.share for fragment in kept) >= _MIN_SHARE else []


def _long_stretches(
    ours: LexedCode, theirs: LexedCode, skipped: Mask | None = None
) -> list[Stretch]:
    stretches = align(ours, theirs, skipped)
    return [stretch for stretch in stretches if stretch.contexts >= _MIN_IN_A_STRETCH]


def _nearest(code: LexedCode, marks: Mapping[int, bool]) -> Mask:
    """For each token, the mark of the nearest shingle that is in the sketch."""
    places = sampled_places(code.shingles)
    places = places[np.isin(code.shingles[places], list(marks))]
    values = np.array([marks[key] for key in code.shingles[places].tolist()], np.bool_)
    borders = (places[1:] + places[:-1] + LENGTH) // 2
    return values[np.searchsorted(borders, np.arange(len(code.tokens)))]
