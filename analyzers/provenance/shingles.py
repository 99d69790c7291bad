"""Hashes of overlapping runs of tokens, which stay the same when names are changed."""

import numpy as np

from mirror.analyzers.provenance.tokens import Hashes, Mask, Tokens, mix

LENGTH = 16

_WEIGHTS = mix(np.arange(1, LENGTH + 1, dtype=np.uint32)) | np.uint32(1)
_WINDOW = 8


def shingles(tokens: Tokens) -> Hashes:
    """One hash for the run that starts at each token.

    A name counts only by how far back in the run it was last used (Baker's parameterized
    matching). Where no name repeats that says nothing, so there the names count as written.
    """
    count = max(len(tokens) - LENGTH + 1, 0)
    fixed = np.where(tokens.is_name, np.uint32(0), tokens.ids)
    distances = _distances(tokens)
    written, renamed, repeats = np.zeros((3, count), np.uint32)
    for offset, weight in enumerate(_WEIGHTS):
        part = slice(offset, offset + count)
        is_repeat = distances[part] <= offset
        written += tokens.ids[part] * weight
        renamed += (fixed[part] + distances[part] * is_repeat) * weight
        repeats += is_repeat
    return mix(np.where(repeats, renamed, written))


def winnow(hashes: Hashes, window: int = _WINDOW) -> Mask:
    """Marks the least hash of each window, so that two copies of a stretch mark the same ones."""
    if len(hashes) < window:
        return np.zeros(len(hashes), np.bool_)
    least = np.pad(_over_windows(np.minimum, hashes, window), window - 1)
    return np.asarray(_over_windows(np.maximum, least, window) == hashes)


def _over_windows(choose: np.ufunc, values: Hashes, window: int) -> Hashes:
    """The least or the greatest of each window, by doubling the reach of each value."""
    reach = 1
    while step := min(reach, window - reach):
        values, reach = choose(values[:-step], values[step:]), reach + step
    return values


def _distances(tokens: Tokens) -> Hashes:
    """For a name, the number of tokens since its last use. Otherwise more than any run holds."""
    names = np.flatnonzero(tokens.is_name)
    keys = np.sort(tokens.ids[names].astype(np.int64) << 31 | names)
    places = keys & (2**31 - 1)
    again = np.flatnonzero(keys[1:] >> 31 == keys[:-1] >> 31)
    distances = np.full(len(tokens), LENGTH, np.uint32)
    distances[places[again + 1]] = places[again + 1] - places[again]
    return distances
