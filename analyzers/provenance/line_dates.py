"""When a project first had each line. A file's own age says nothing of what was added to it."""

import zlib
from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from mirror.analyzers.provenance.terms import is_code
from mirror.analyzers.provenance.text import plain
from mirror.values.provenance import Span
from mirror.values.timelines import DISTANT_FUTURE, DISTANT_PAST, FileVersion, Timeline

# A longer history is sampled, which only widens the bounds on a date.
_MOST_READS = 8_000
# Shorter lines are written again and again, so their first use dates nothing.
_SHORTEST_LINE = 12
_LAYOUT = b" \t,'\""
_UNDATED = (DISTANT_PAST, DISTANT_PAST)


class LineDates:
    """A line is known by its text, so it keeps its date when it moves to another file."""

    def __init__(self, timeline: Timeline) -> None:
        files = [versions for path, versions in timeline.versions.items() if is_code(path)]
        most = _versions_for_each([len(versions) for versions in files])
        keys, bounds = array("q"), array("I")
        for versions in files:
            for added, dates in _additions(timeline, versions, most):
                keys.extend(added)
                bounds.extend(dates * len(added))
        self._keys, places = np.unique(np.array(keys, np.int64), return_inverse=True)
        self._bounds = np.full((len(self._keys), 2), DISTANT_FUTURE, "<u4")
        np.minimum.at(self._bounds, places, np.array(bounds, "<u4").reshape(-1, 2))

    def of(self, content: bytes) -> bytes | None:
        """The two bounds for each line of a file, packed for `dates_of`."""
        if not len(self._keys):
            return None
        keys = np.array([_key(line) for line in plain(content).split(b"\n")], np.int64)
        places = np.searchsorted(self._keys[:-1], keys)
        bounds = self._bounds[places]
        bounds[self._keys[places] != keys] = DISTANT_PAST, DISTANT_FUTURE
        bounds[keys == 0] = _UNDATED
        return zlib.compress(bounds.tobytes())


def dates_of(packed: bytes | None, lines: Span) -> tuple[int, int]:
    """The times between which the project got these lines, but for a quarter at either end."""
    bounds = np.frombuffer(zlib.decompress(packed) if packed else b"", "<u4").reshape(-1, 2)
    bounds = bounds[lines[0] - 1 : lines[1]]
    bounds = np.sort(bounds[(bounds != _UNDATED).any(axis=1)], axis=0)
    if not len(bounds):
        return DISTANT_PAST, DISTANT_FUTURE
    quarter = len(bounds) // 4
    return int(bounds[quarter, 0]), int(bounds[-1 - quarter, 1])


def _versions_for_each(counts: Sequence[int]) -> int:
    most = max(counts, default=0)
    while most > 3 and sum(min(count, most) for count in counts) > _MOST_READS:
        most = most * 3 // 4
    return most


def _additions(
    timeline: Timeline, versions: Sequence[FileVersion], most: int
) -> Iterator[tuple[list[int], tuple[int, int]]]:
    """The keys of the lines that each sampled version adds, and the bounds on their date."""
    kept = [version for version in versions if version.git_object]
    sample = np.linspace(0, len(kept) - 1, min(len(kept), most)).round().astype(int)
    seen: set[bytes] = set()
    unread = 0
    for place in sample.tolist():
        if content := timeline.read(kept[place].git_object or ""):
            added = set(plain(content).split(b"\n")) - seen
            earliest = min(
                timeline.not_before(version.start) for version in kept[unread : place + 1]
            )
            yield (
                [*filter(None, map(_key, added))],
                (earliest, timeline.not_after(kept[place].start)),
            )
            seen |= added
            unread = place + 1


def _key(line: bytes) -> int:
    """0 for a line that is too short to date. Keys are never stored, so `hash` will do."""
    text = line.translate(None, _LAYOUT)
    return hash(text) if len(text) >= _SHORTEST_LINE else 0
