"""When a project first had each line. A file's own age says nothing of what was added to it."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from mirror.analyzers.provenance.shingles import shingles, winnow
from mirror.analyzers.provenance.terms import is_code
from mirror.analyzers.provenance.tokens import Hashes, Indexes, tokenize
from mirror.values.provenance import Span
from mirror.values.timelines import DISTANT_FUTURE, DISTANT_PAST, FileVersion, Timeline

# A longer history is sampled, which only widens the bounds on a date.
_MOST_READS, _LEAST_FOR_A_FILE = 6_000, 3


class LineDates:
    """A line is dated by its fingerprints, so it keeps its date when it is moved or reformatted."""

    def __init__(self, timeline: Timeline) -> None:
        files = [versions for path, versions in timeline.versions.items() if is_code(path)]
        most = _versions_for_each([len(versions) for versions in files])
        found = [added for versions in files for added in _additions(timeline, versions, most)]
        hashes = np.concatenate([np.empty(0, np.uint32), *(added for added, _ in found)])
        bounds = np.array([bounds for _, bounds in found], np.uint32).reshape(-1, 2)
        self._hashes, places = np.unique(hashes, return_inverse=True)
        self._bounds = np.full((len(self._hashes), 2), DISTANT_FUTURE, np.uint32)
        np.minimum.at(self._bounds, places, bounds.repeat([len(added) for added, _ in found], 0))

    def of(self, content: bytes) -> bytes | None:
        """The two bounds for each line of a file, packed for `dates_of`."""
        hashes, lines = _fingerprints(content)
        if not (len(hashes) and len(self._hashes)):
            return None
        places = np.searchsorted(self._hashes[:-1], hashes)
        bounds = self._bounds[places]
        bounds[self._hashes[places] != hashes] = DISTANT_PAST, DISTANT_FUTURE
        # A line with no fingerprint keeps these crossed bounds.
        by_line = np.full((lines[-1], 2), (DISTANT_FUTURE, DISTANT_PAST), "<u4")
        np.minimum.at(by_line[:, 0], lines - 1, bounds[:, 0])
        np.maximum.at(by_line[:, 1], lines - 1, bounds[:, 1])
        return zlib.compress(by_line.tobytes())


def dates_of(packed: bytes | None, lines: Span) -> tuple[int, int]:
    """The times between which the project got these lines, but for a quarter at either end."""
    bounds = np.frombuffer(zlib.decompress(packed) if packed else b"", "<u4").reshape(-1, 2)
    bounds = bounds[lines[0] - 1 : lines[1]]
    bounds = np.sort(bounds[bounds[:, 0] <= bounds[:, 1]], axis=0)
    if not len(bounds):
        return DISTANT_PAST, DISTANT_FUTURE
    quarter = len(bounds) // 4
    return int(bounds[quarter, 0]), int(bounds[-1 - quarter, 1])


def _versions_for_each(counts: Sequence[int]) -> int:
    most = max(counts, default=0)
    while most > _LEAST_FOR_A_FILE and sum(min(count, most) for count in counts) > _MOST_READS:
        most = most * 3 // 4
    return most


def _additions(
    timeline: Timeline, versions: Sequence[FileVersion], most: int
) -> Iterator[tuple[Hashes, tuple[int, int]]]:
    """The fingerprints that each sampled version adds, and the bounds on their date."""
    kept = [version for version in versions if version.git_object]
    sample = np.linspace(0, len(kept) - 1, min(len(kept), most)).round().astype(int)
    before, unread = np.empty(0, np.uint32), 0
    for place in sample.tolist():
        if content := timeline.read(kept[place].git_object or ""):
            hashes = np.unique(_fingerprints(content)[0])
            earliest = min(timeline.not_before(start) for start, _ in kept[unread : place + 1])
            latest = timeline.not_after(kept[place].start)
            yield np.setdiff1d(hashes, before, assume_unique=True), (earliest, latest)
            before, unread = hashes, place + 1


def _fingerprints(content: bytes) -> tuple[Hashes, Indexes]:
    """Each with the line that it starts on."""
    tokens = tokenize(content)
    hashes = shingles(tokens)
    places = np.flatnonzero(winnow(hashes))
    return hashes[places], tokens.lines[places]
