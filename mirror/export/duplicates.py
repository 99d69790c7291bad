"""Finds sources that duplicate an earlier one, in constant time for each source."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mirror.analyzers.provenance.tokens import Hashes, mix
from mirror.values.provenance import Sketch

#: The share of their hashes that two sketches have in common (Jaccard).
THRESHOLD = 0.9
#: A smaller sketch may be only a template, so its source is a duplicate only if identical.
LEAST_HASHES = 12

# MinHash in bands. A pair at the threshold shares a band with a chance of 99.6%.
_BANDS, _ROWS = 10, 8
_SEEDS = mix(np.arange(1, _BANDS * _ROWS + 1, dtype=np.uint32))[:, None]
_EACH_BAND = np.arange(_BANDS)
# A bucket keeps only its newest members, or many variants of one kernel would take quadratic time.
_BUCKETS, _MEMBERS = 2**18, 8
_LEAST_AGREEMENT = 0.75
_MOST_CHECKED = 8


class Duplicates:
    """A source is compared only with those that were kept, so similarity does not chain.

    The index only finds candidates. It may miss a duplicate, but never reports a false one.
    """

    def __init__(self, sketch_of: Callable[[str], Sketch | None]) -> None:
        self._sketch_of = sketch_of
        self._texts: set[int] = set()
        # Index 0 stands for an empty slot in a bucket.
        self._ids = [""]
        self._signatures = bytearray(len(_SEEDS))
        self._buckets = np.zeros((_BANDS, _BUCKETS, _MEMBERS), np.uint32)

    def keep(self, submission_id: str, sketch: Sketch) -> bool:
        """Whether the source differs from all that were kept. If so, it is kept too."""
        if sketch.text_hash in self._texts:
            return False
        if len(sketch.hashes) >= LEAST_HASHES:
            least = mix(np.array(sketch.hashes, np.uint32) ^ _SEEDS).min(axis=1)
            slots = _EACH_BAND, mix(least).reshape(_BANDS, _ROWS).sum(axis=1) % _BUCKETS
            members, signature = self._buckets[slots], least.astype(np.uint8)
            for other in map(self._sketch_of, self._likeliest(members, signature)):
                if other and similarity(sketch, other) >= THRESHOLD:
                    return False
            members[:, 1:], members[:, 0] = members[:, :-1], len(self._ids)
            self._buckets[slots] = members
            self._ids.append(submission_id)
            self._signatures += signature.tobytes()
        self._texts.add(sketch.text_hash)
        return True

    def _likeliest(self, members: Hashes, signature: NDArray[np.uint8]) -> list[str]:
        places = np.unique(members[members > 0])
        theirs = np.frombuffer(self._signatures, np.uint8).reshape(-1, len(signature))[places]
        agreement = (theirs == signature).mean(axis=1)
        best = np.argsort(-agreement, kind="stable")[:_MOST_CHECKED]
        return [self._ids[places[index]] for index in best if agreement[index] >= _LEAST_AGREEMENT]


def similarity(one: Sketch, other: Sketch) -> float:
    shared = len(set(one.hashes).intersection(other.hashes))
    return shared / (len(one.hashes) + len(other.hashes) - shared)
