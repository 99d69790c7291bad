"""Where each file of the site goes. No name that a submitter chose can leave its folder."""

import hashlib
import re

INDEX, STYLE, ICON = "index.html", "style.css", "icon.svg"
CSV, MARKDOWN, RERUN = "audit.csv", "audit.md", "re-run.txt"
RECEIPTS = "receipts.jsonl"
# With any other ending, a host might run a source, or serve it as a page.
SOURCE, NOTICE = "source.txt", "NOTICE.txt"
SPEEDUPS = "speed-ups"

#: Matches every path that a site can have.
PATH = re.compile(
    rf"{INDEX}|{STYLE}|{ICON}|(?:boards|entries|keys|{SPEEDUPS})(?:/\w[\w.+-]*)+", re.ASCII
)

_LONGEST = 80
_DIGITS = 16
# Windows keeps the first names for devices. The last could equal the name made for another.
_RESERVED = re.compile(rf"con|prn|aux|nul|(?:com|lpt)\d|.*--[0-9a-f]{{{_DIGITS}}}")


def board_folder(name: str) -> str:
    return f"boards/{_plain(name)}"


def entry_folder(submission_id: str) -> str:
    return f"entries/{_plain(submission_id)}"


def key_file(key_id: str) -> str:
    return f"keys/{key_id}.pub"


def _plain(name: str) -> str:
    """Two names differ even where case is ignored, and a name is the same in every selection."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:_LONGEST].strip("-_")
    if plain and plain == name and not _RESERVED.fullmatch(name):
        return name
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
    return f"{plain or 'x'}--{digest[:_DIGITS]}"
