"""The lines that differ between two sources."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from mirror.analyzers.provenance.text import plain
from mirror.db.repository import require_git
from mirror.results import DiffLine, Hunk
from mirror.values.errors import MirrorError

#: The most lines on either side, counted from the first change to the last.
MOST_COMPARED = 100_000
MOST_SHOWN = 20_000

_CONTEXT = 3
# Git looks this far round a change for the most readable place to put it.
_MARGIN = 100
_HEADER = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")


def find_hunks(old_source: bytes, new_source: bytes) -> tuple[tuple[Hunk, ...], list[str]]:
    """The hunks, and notes on what they leave out."""
    if old_source == new_source:
        return (), ["The sources are identical."]
    # Unlike text, bytes are split only at LF, CRLF and CR, as Python splits a program.
    old, new = plain(old_source).splitlines(), plain(new_source).splitlines()
    if old == new:
        return (), ["Only line endings or a byte order mark differ."]
    start, old_end, new_end = _changed_part(old, new)
    if max(old_end, new_end) - start > MOST_COMPARED:
        return (), [
            f"The sources differ, but the changes span over {MOST_COMPARED:,} lines and are not "
            "shown. `mirror source` gives both files."
        ]
    patch = _git_diff(old[start:old_end], new[start:new_end])
    hunks, room = [], MOST_SHOWN
    for old_first, new_first, signs in _parse(patch):
        lines = _lines(signs, old, new, start + old_first, start + new_first)
        if room:
            hunks.append(Hunk(tuple(islice(lines, room))))
        if (room := room - len(signs)) < 0:
            return tuple(hunks), [f"Only the first {MOST_SHOWN:,} lines of the diff are shown."]
    return tuple(hunks), []


def _changed_part(old: Sequence[bytes], new: Sequence[bytes]) -> tuple[int, int, int]:
    """Where the changes start, and where they end on each side, with a margin."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    head, tail = max(head - _MARGIN, 0), max(tail - _MARGIN, 0)
    return head, len(old) - tail, len(new) - tail


def _git_diff(old: Sequence[bytes], new: Sequence[bytes]) -> str:
    """Git bounds its search, where difflib takes minutes over lines that repeat.

    Git sees each line only as its indent and a number. So no source is left on disk, and no lines
    can be crafted to collide in git's hash table.
    """
    require_git()
    from mirror.db.isolated_git import IsolatedGit

    names = {b"": b""}
    for line in (*old, *new):
        if line not in names:
            names[line] = b"%b%d" % (line.removesuffix(line.lstrip(b" \t")), len(names))
    with TemporaryDirectory(prefix="mirror-diff-") as folder:
        for name, lines in (("old", old), ("new", new)):
            Path(folder, name).write_bytes(b"".join(names[line] + b"\n" for line in lines))
        status, patch, errors = IsolatedGit(folder).diff(
            *("--no-index", f"--unified={_CONTEXT}", "old", "new"),
            with_extended_output=True,
            with_exceptions=False,
        )
    if status != 1 or not patch:
        raise MirrorError(f"git could not compare the sources: {errors or status}")
    return str(patch)


def _parse(patch: str) -> list[tuple[int, int, list[str]]]:
    """Each hunk's first line on either side, and the sign of each of its lines."""
    hunks: list[tuple[int, int, list[str]]] = []
    for line in patch.split("\n"):
        if header := _HEADER.match(line):
            hunks.append((int(header[1]), int(header[2]), []))
        elif hunks:
            hunks[-1][2].append(line[0])
    return hunks


def _lines(
    signs: Sequence[str], old: Sequence[bytes], new: Sequence[bytes], old_line: int, new_line: int
) -> Iterator[DiffLine]:
    for sign in signs:
        line = old[old_line - 1] if sign == "-" else new[new_line - 1]
        text = line.decode(errors="backslashreplace")
        if sign == "-":
            yield DiffLine("del", old_line, None, text)
        elif sign == "+":
            yield DiffLine("add", None, new_line, text)
        else:
            yield DiffLine("ctx", old_line, new_line, text)
        old_line += sign != "+"
        new_line += sign != "-"
