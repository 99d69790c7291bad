"""Aligns pairs of submissions, unless an earlier audit has saved the result."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from mirror.analyzers.provenance import RULES_VERSION
from mirror.db.alignments import AlignmentKey
from mirror.db.store import Store
from mirror.values.provenance import Fragment, Span

if TYPE_CHECKING:
    from mirror.analyzers.provenance.alignment import LexedCode

_SAVED_AT_ONCE = 20_000


@dataclass(frozen=True)
class Text:
    """Sources that differ only in their line endings are equal, since their tokens are."""

    text_hash: int
    digest: str = field(compare=False)


class Aligner:
    """Both methods raise DamagedError if they need a source that cannot be read."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._code = lru_cache(maxsize=64)(self._read_code)
        self._unsaved: dict[AlignmentKey, list[Fragment]] | None = None

    def revised(self, ours: Text, theirs: Text) -> list[Fragment]:
        def align() -> list[Fragment]:
            from mirror.analyzers.provenance.descent import revised

            return revised(self._code(ours), self._code(theirs))

        return self._found(ours, theirs, None, align)

    def borrowed(
        self, ours: Text, theirs: Text, elsewhere: Mapping[int, bool], explained: Sequence[Span]
    ) -> list[Fragment]:
        def align() -> list[Fragment]:
            from mirror.analyzers.provenance.descent import borrowed

            return borrowed(self._code(ours), self._code(theirs), elsewhere, explained)

        return self._found(ours, theirs, (elsewhere, explained), align)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """What is aligned inside is offered to the store."""
        self._unsaved = {}
        try:
            yield
        finally:
            unsaved, self._unsaved = self._unsaved, None
            self._store.alignments.offer(unsaved)

    def _found(
        self, ours: Text, theirs: Text, arguments: object, align: Callable[[], list[Fragment]]
    ) -> list[Fragment]:
        inputs = hashlib.sha256(repr((RULES_VERSION, arguments)).encode()).hexdigest()[:24]
        key = AlignmentKey(ours.digest, theirs.digest, inputs)
        if (fragments := self._store.alignments.get(key)) is not None:
            return fragments
        fragments = align()
        if self._unsaved is not None:
            self._unsaved[key] = fragments
            if len(self._unsaved) >= _SAVED_AT_ONCE:
                self._store.alignments.offer(self._unsaved)
                self._unsaved.clear()
        return fragments

    def _read_code(self, text: Text) -> LexedCode:
        from mirror.analyzers.provenance.alignment import LexedCode

        return LexedCode(self._store.sources.read(text.digest))
