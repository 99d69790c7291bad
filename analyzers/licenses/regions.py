"""The line ranges that REUSE markers enclose: snippets, and text to ignore."""

from bisect import bisect_right
from collections.abc import Iterable

from mirror.analyzers.licenses.passages import Passage, Placement


class Region:
    """Lines between an opening and a closing marker. One left open runs to the end of the file."""

    def __init__(
        self, passages: Iterable[Passage], opening: str, closing: str, *, nests: bool
    ) -> None:
        self._edges: list[int] = []
        depth = 0
        for passage in passages:
            if passage.placement is Placement.DATA:
                continue
            for number, line in zip(passage.numbers, passage.lines, strict=True):
                was_inside = depth > 0
                if line.startswith(opening):
                    depth = depth + 1 if nests else 1
                elif line.startswith(closing):
                    depth = max(depth - 1, 0)
                if was_inside != (depth > 0):
                    self._edges.append(number)

    def __contains__(self, line: int) -> bool:
        return bisect_right(self._edges, line) % 2 == 1
