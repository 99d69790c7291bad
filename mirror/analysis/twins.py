"""Sources that differ only in their line endings have the same techniques, so one is read."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from cachetools import LRUCache

from mirror.analysis.workers import Inputs
from mirror.values.techniques import TechniqueReport

_FINDINGS_KEPT = 100_000


class Twins:
    """Stands on both sides of the workers, since they share no cache."""

    def __init__(self) -> None:
        self._known: LRUCache[bytes, TechniqueReport] = LRUCache(_FINDINGS_KEPT, _size)
        self._under_way: dict[str, bytes] = {}
        self._held_back: deque[tuple[str, TechniqueReport]] = deque()

    def hold_back(self, inputs: Inputs) -> Inputs:
        """The inputs but for those whose twin has a report."""
        for key, source in inputs:
            if report := self._known.get(text := _text_digest(source)):
                self._held_back.append((key, report))
            else:
                self._under_way[key] = text
                yield key, source

    def complete(self, results: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
        """The results, with those of the inputs held back. A failure is never passed on."""
        for key, result in results:
            text = self._under_way.pop(key, None)
            if text and isinstance(result, TechniqueReport) and _size(result) <= _FINDINGS_KEPT:
                self._known[text] = result
            while self._held_back:
                yield self._held_back.popleft()
            yield key, result
        yield from self._held_back


def _text_digest(source: bytes) -> bytes:
    if b"\r" in source:
        unix = source.replace(b"\r\n", b"\n")
        # In a declared encoding, such as UTF-16, these bytes may be no line ending.
        if b"\r" not in unix and b"coding" not in b"".join(unix.split(b"\n", 2)[:2]):
            source = unix
    return hashlib.sha256(source).digest()


def _size(report: TechniqueReport) -> int:
    return 10 + len(report.techniques) + len(report.configs)
