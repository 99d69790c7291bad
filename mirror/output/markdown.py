"""Markdown in which hostile text stays text."""

import re
from collections.abc import Iterable, Sequence

from mirror.output.text import safe, short

_LONGEST_CELL = 1000
# Whatever could start markup, a link, a formula or a template. Inside a word, `_` cannot.
_MARKUP = re.compile(r"[\\`*\[\]{}|~$!#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(escaped, row))} |" for row in rows]
    head = f"| {' | '.join(headers)} |", "|---" * len(headers) + "|"
    return "\n".join((*head, *lines)) if lines else ""


def escaped(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    text = safe(short(str(value or ""), _LONGEST_CELL))
    return _MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)


def fenced(language: str, lines: Iterable[str]) -> str:
    """No line can end the block: each starts with our own word, and `safe` escapes its breaks."""
    return "\n".join((f"```{language}", *map(safe, lines), "```"))
