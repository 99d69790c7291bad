"""Find the fragments of a project's files in a source, through an index of fingerprints."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from mirror.analyzers.provenance.alignment import LexedCode, Stretch, align
from mirror.analyzers.provenance.shingles import shingles, winnow
from mirror.analyzers.provenance.tokens import Indexes, tokenize
from mirror.values.provenance import Fragment

_MAX_HOLDERS = 128
_MAX_FILES_TRIED = 64
# Chance puts a few fingerprints of any large file in a source, but not this many this close.
_CLUSTER, _CLUSTER_TOKENS = 4, 64


def fingerprints(source: bytes) -> bytes:
    """The hashes under which a `ProjectIndex` indexes one of its files."""
    hashes = shingles(tokenize(source))
    return np.unique(hashes[winnow(hashes)]).astype("<u4").tobytes()


class ProjectIndex:
    """A file is known by its index in `prints`. If two match equally well, the first is named."""

    def __init__(self, prints: Sequence[bytes], read: Callable[[int], bytes]) -> None:
        hashes = np.frombuffer(b"".join(prints), "<u4").astype(np.int64)
        files = np.repeat(np.arange(len(prints)), [len(packed) // 4 for packed in prints])
        keys = np.sort(hashes << 31 | files)
        self._hashes = (keys >> 31).astype(np.uint32)
        self._files = (keys & (2**31 - 1)).astype(np.int32)
        self.code = lru_cache(maxsize=128)(lambda file: LexedCode(read(file)))

    def find(self, code: LexedCode) -> Iterator[tuple[int, Fragment]]:
        """Each fragment with its file."""
        return ((file, found.fragment) for file, found in Search(self, code).stretches(is_copy))

    def hits(self, code: LexedCode) -> tuple[Indexes, Indexes]:
        """Each file that has a fingerprint of the code, with its place there, in order of both."""
        places = np.flatnonzero(winnow(code.shingles))
        hashes, first = np.unique(code.shingles[places], return_index=True)
        low = np.searchsorted(self._hashes, hashes, "left")
        counts = np.minimum(np.searchsorted(self._hashes, hashes, "right") - low, _MAX_HOLDERS)
        rows = np.repeat(low - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        keys = np.sort(self._files[rows].astype(np.int64) << 31 | np.repeat(places[first], counts))
        return keys >> 31, keys & (2**31 - 1)


class Search:
    """One source against one project. A project repeats itself, so each line gets one file."""

    def __init__(self, index: ProjectIndex, code: LexedCode) -> None:
        self._index, self._code = index, code
        self._files, self._places = index.hits(code)
        self._explained = np.zeros(len(code.tokens), np.bool_)

    def stretches(
        self, counts: Callable[[Stretch], bool], among: Sequence[int] | None = None
    ) -> Iterator[tuple[int, Stretch]]:
        """Each stretch that counts and was not found before, with its file."""
        untried = ~self._explained[self._places]
        if among is not None:
            untried &= np.isin(self._files, among)
        files, places = self._files, self._places
        for _ in range(_MAX_FILES_TRIED):
            files, places = _clustered(files[untried], places[untried])
            if not len(files):
                return
            best = int(np.bincount(files).argmax())
            yield from self.in_file(best, counts)
            untried = ~self._explained[places] & ~np.isin(places, places[files == best])

    def in_file(self, file: int, counts: Callable[[Stretch], bool]) -> list[tuple[int, Stretch]]:
        found = list(filter(counts, align(self._code, self._index.code(file), self._explained)))
        for stretch in found:
            self._explained[stretch.tokens] = True
        return [(file, stretch) for stretch in found]

    def holders(self, stretch: Stretch) -> list[int]:
        """The files that have several fingerprints of a stretch, those with the most first."""
        inside = (self._places >= stretch.tokens.start) & (self._places < stretch.tokens.stop)
        files, counts = np.unique(self._files[inside], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return [int(file) for file in files[order][counts[order] >= _CLUSTER]]


def _clustered(files: Indexes, places: Indexes) -> tuple[Indexes, Indexes]:
    reach = _CLUSTER - 1
    opens = np.flatnonzero(
        (files[reach:] == files[:-reach]) & (places[reach:] - places[:-reach] <= _CLUSTER_TOKENS)
    )
    kept = np.zeros(len(files), np.bool_)
    kept[opens[:, None] + np.arange(_CLUSTER)] = True
    return files[kept], places[kept]


def is_copy(stretch: Stretch) -> bool:
    """The limits are set just above the idioms that unrelated kernels were seen to share.

    Those include the pointer arithmetic of a Triton matmul, and the PTX round one instruction.
    """
    is_ample = stretch.contexts >= 56
    is_close = stretch.contexts >= 28 and stretch.same_names >= 12 and stretch.unbroken >= 80
    # A stretch may run on into a name at either end.
    is_verbatim = stretch.contexts >= 12 and stretch.code_lines >= 20 and stretch.changed_names <= 2
    return is_ample or is_close or is_verbatim


def is_edited_copy(stretch: Stretch) -> bool:
    """Enough where the source links to the project, or to a folder of it."""
    return is_copy(stretch) or (stretch.contexts >= 28 and _keeps_names(stretch))


def is_short_copy(stretch: Stretch) -> bool:
    """Enough where something else points to this very file."""
    return is_copy(stretch) or (stretch.contexts >= 16 and _keeps_names(stretch))


def _keeps_names(stretch: Stretch) -> bool:
    """An idiom has the same shape in unrelated kernels, but few of the same names."""
    return stretch.same_names >= max(12, 3 * stretch.changed_names)
