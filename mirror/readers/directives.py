"""KernelBot's `#!POPCORN` directives, which a submission may open with."""

import codecs
import re
from itertools import takewhile

from mirror.values.boards import is_board_name

_BOARD = re.compile(rb"(?:#|//)!POPCORN\s+leaderboard\s+(\S+)", re.IGNORECASE)


def named_board(source: bytes) -> str | None:
    """As on KernelBot, only the comment lines at the top of the file count."""
    lines = source.removeprefix(codecs.BOM_UTF8).splitlines()
    comments = takewhile(lambda line: line.startswith((b"#", b"//")), lines)
    found = next(filter(None, map(_BOARD.match, comments)), None)
    name = found[1].decode(errors="replace") if found else ""
    return name if is_board_name(name) else None
