"""Whether one submission shares enough with another to be derived from it."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from mirror.analyzers.provenance.alignment import Code, align
from mirror.analyzers.provenance.shingles import LENGTH
from mirror.analyzers.provenance.sketches import sampled_places
from mirror.values.provenance import Fragment, Span

# In the units of `Stretch.evidence`. A line of code brings about three.
_LEAST_IN_A_STRETCH = 12
_LEAST, _AMPLE = 60, 300
_LEAST_SHARE = 0.25


def borrowed(
    ours: Code, theirs: Code, elsewhere: Mapping[int, bool], explained: Iterable[Span]
) -> list[Fragment]:
    """What `ours` took from another author, or nothing if chance or idiom could explain it.

    `elsewhere` says of each hash of our sketch whether its text is known to come from elsewhere.
    That text does not count, and nor do the `explained` lines.
    """
    skipped = _nearest(ours, elsewhere)
    for first, last in explained:
        skipped |= (ours.tokens.lines >= first) & (ours.tokens.lines <= last)
    stretches = [e for e in align(ours, theirs, skipped) if e.evidence >= _LEAST_IN_A_STRETCH]
    evidence = sum(each.evidence for each in stretches)
    share = sum(each.fragment.share for each in stretches)
    is_much = share >= _LEAST_SHARE * (1 - skipped.mean())
    is_derived = evidence >= _AMPLE or (evidence >= _LEAST and is_much)
    return [each.fragment for each in stretches] if is_derived else []


def revised(ours: Code, theirs: Code) -> list[Fragment]:
    """What `ours` keeps of its own author's earlier source, or nothing if that is little."""
    kept = [e.fragment for e in align(ours, theirs) if e.evidence >= _LEAST_IN_A_STRETCH]
    return kept if sum(each.share for each in kept) >= _LEAST_SHARE else []


def _nearest(code: Code, marks: Mapping[int, bool]) -> NDArray[np.bool_]:
    """For each token, the mark of the nearest shingle that is in the sketch."""
    places = sampled_places(code.shingles)
    places = places[np.isin(code.shingles[places], list(marks))]
    values = np.array([marks[each] for each in code.shingles[places].tolist()], np.bool_)
    borders = (places[1:] + places[:-1] + LENGTH) // 2
    return values[np.searchsorted(borders, np.arange(len(code.tokens)))]
