"""How facts are put into words, for the terminal and for the files that `mirror` writes."""

import unicodedata
from collections.abc import Iterable, Sequence

_MOST_SPANS = 6


def safe(text: str, keep: str = "") -> str:
    """`text` with its control and invisible characters, except those in `keep`, escaped."""
    if text.isprintable():
        return text
    return "".join(
        character
        if character.isprintable() or character in keep or unicodedata.category(character) == "Zs"
        else character.encode("unicode_escape").decode()
        for character in text
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"


def storable(text: str) -> str:
    """A command's argument can hold bytes that are not UTF-8, which SQLite refuses."""
    return text.strip().encode(errors="backslashreplace").decode()


def listed(items: Sequence[str], most: int | None) -> str:
    more = len(items) - len(shown := items[:most])
    return ", ".join(shown) + (f" and {more} more" if more else "")


def spans(found: Iterable[tuple[int, int]], most: int | None = _MOST_SPANS) -> str:
    """Line ranges, as `3, 10-52 and 4 more`."""
    ranges = [f"{first}-{last}" if last > first else str(first) for first, last in found]
    return listed(ranges, most)


def lines(found: Iterable[tuple[int, int]], most: int | None = _MOST_SPANS) -> str:
    ranges = spans(found, most)
    return f"line {ranges}" if ranges.isdigit() else f"lines {ranges}"
