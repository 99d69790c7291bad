"""Divides a match between the versions of a file, where a project changed its licence."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from mirror.analyzers.provenance.alignment import LexedCode, Stretch, align
from mirror.analyzers.provenance.fragments import is_short_copy
from mirror.analyzers.provenance.tokens import Indexes
from mirror.values.provenance import Fragment

# An edit costs the alignment a name or two beside it. Six names are about one statement.
_LEAST_RUN, _LEAST_NAMES = 3, 6


def divide(
    code: LexedCode, file: int, stretch: Stretch, freer: Iterable[tuple[int, LexedCode]]
) -> Iterator[tuple[int, Fragment]]:
    """Each part of a stretch goes to the first of the `freer` files that has it, else to `file`.

    What stays with `file` may be far shorter than a match, since the whole is known to be a copy.
    """
    outside = np.ones(len(code.tokens), np.bool_)
    outside[stretch.tokens] = False
    owners, targets = np.full(len(stretch.names), file), stretch.target_lines.copy()
    for other, theirs in freer:
        for found in filter(is_short_copy, align(code, theirs, outside)):
            _, here, there = np.intersect1d(stretch.names, found.names, return_indices=True)
            is_open = owners[here] == file
            owners[here[is_open]] = other
            targets[here[is_open]] = found.target_lines[there[is_open]]
    if (owners == file).all():
        yield file, stretch.fragment
        return
    runs = [run for run in _runs(owners, range(len(owners))) if len(run) >= _LEAST_RUN]
    if sum(len(run) for run in runs if owners[run[0]] == file) < _LEAST_NAMES:
        runs = [run for run in runs if owners[run[0]] != file]
    kept = [place for run in runs for place in run]
    for run in _runs(owners, kept):
        lines, target_lines = code.tokens.lines[stretch.names[run]], targets[run]
        spans = [(int(side.min()), int(side.max())) for side in (lines, target_lines)]
        share = stretch.fragment.share * len(run) / len(kept)
        yield int(owners[run[0]]), Fragment(spans[0], spans[1], share)


def _runs(owners: Indexes, places: Iterable[int]) -> list[list[int]]:
    return [list(run) for _, run in groupby(places, key=owners.__getitem__)]
