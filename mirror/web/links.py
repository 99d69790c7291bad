"""The site's addresses. Any name in them may be hostile."""

import re
from urllib.parse import quote, urlencode

_WEB_ADDRESS = re.compile(r"https?://[^\s/\\@]+(?:/[^\s\\]*)?", re.IGNORECASE)


def submission(submission_id: str) -> str:
    return f"/implementations/{quote(submission_id, safe='')}"


def raw(submission_id: str) -> str:
    return f"{submission(submission_id)}/raw"


def related_file(submission_id: str, digest: str) -> str:
    return f"{submission(submission_id)}/files/{quote(digest.removeprefix('sha256:'), safe='')}"


def as_json(submission_id: str) -> str:
    return f"/api/v1{submission(submission_id)}"


def diff(submission_id: str, against: str | None = None) -> str:
    return with_query(f"{submission(submission_id)}/diff", against=against)


def board(name: str, **query: object) -> str:
    # A browser takes dots for folders even when they are quoted, and no route matches a newline.
    if name in (".", "..") or not name.isprintable():
        return with_query("/boards/", board=name, **query)
    return with_query(f"/boards/{quote(name, safe='')}", **query)


def search(**query: object) -> str:
    return with_query("/search", **query)


def with_query(path: str, /, **query: object) -> str:
    """Empty values are left out, so that each view has one address."""
    given = {name: 1 if value is True else value for name, value in query.items() if value}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def is_web_address(text: str) -> bool:
    """Whether text from a submission may be a link: it must go where it appears to go."""
    return text.isascii() and text.isprintable() and bool(_WEB_ADDRESS.fullmatch(text))
