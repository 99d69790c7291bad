"""Sources that differ only in their line endings have the same techniques, so one is read."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from cachetools import LRUCache

from mirror.analysis.workers import Inputs
from mirror.values.techniques import TechniqueReport

_FINDINGS_KEPT = 100_000


def once_for_twins(
    analyze: Callable[[Inputs], Iterator[tuple[str, Any]]], inputs: Inputs
) -> Iterator[tuple[str, Any]]:
    """The results of `analyze(inputs)`, in any order. It is not given the twins of recent ones.

    Workers share no cache, so this is done before a source goes to one.
    """
    known: LRUCache[bytes, TechniqueReport] = LRUCache(_FINDINGS_KEPT, _size)
    under_way: dict[str, bytes] = {}
    reused: deque[tuple[str, TechniqueReport]] = deque()

    def unknown() -> Inputs:
        for key, source in inputs:
            if report := known.get(text := _text_digest(source)):
                reused.append((key, report))
            else:
                under_way[key] = text
                yield key, source

    for key, result in analyze(unknown()):
        text = under_way.pop(key)
        if isinstance(result, TechniqueReport) and _size(result) <= _FINDINGS_KEPT:
            known[text] = result
        while reused:
            yield reused.popleft()
        yield key, result
    yield from reused


def _text_digest(source: bytes) -> bytes:
    if b"\r" in source:
        unix = source.replace(b"\r\n", b"\n")
        # In a declared encoding, such as UTF-16, these bytes may be no line ending.
        if b"\r" not in unix and b"coding" not in b"".join(unix.split(b"\n", 2)[:2]):
            source = unix
    return hashlib.sha256(source).digest()


def _size(report: TechniqueReport) -> int:
    return 10 + len(report.techniques) + len(report.configs)
