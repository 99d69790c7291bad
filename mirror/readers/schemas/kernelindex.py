"""What KernelIndex's catalog and its replies have in common: how a record names a submission."""

import re
from datetime import datetime

from mirror.identity.ids import KERNELBOT, submission_id
from mirror.readers.records import BadRow, Record, quote
from mirror.values.licenses import KERNELBOT_TERMS
from mirror.values.submissions import Submission

_SLUG = re.compile(r"([a-z0-9]+)-[a-z0-9][a-z0-9.-]{0,250}")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_KERNELBOT_USER = "kernelbot-user-"
#: Slugs shorten these origins to their first word.
_ORIGINS = {"sol": "sol-execbench", "flashinfer": "flashinfer-bench"}


def origin_of(slug: str) -> str:
    if not (match := _SLUG.fullmatch(slug)):
        raise BadRow(f"slug {quote(slug)} is not lower-case words joined by hyphens")
    return _ORIGINS.get(match[1], match[1])


def checked_digest(text: str) -> str:
    if not _DIGEST.fullmatch(text):
        raise BadRow(f"{quote(text, 80)} is not a SHA-256 digest")
    return text


def listed_record(
    *,
    slug: str,
    board: str,
    project_slug: str,
    author: str | None,
    observed: datetime | None,
    file_name: str | None,
    declared_license: str | None,
    terms: str | None,
) -> Record:
    """A KernelBot record gets the id and author that the dataset's own row would give it."""
    origin = origin_of(slug)
    number, author_key, is_legacy = None, f"id:{project_slug}", False
    if origin == KERNELBOT:
        digits = slug.rpartition("-")[2]
        if not (digits.isdigit() and len(digits) < 19):
            raise BadRow(f"slug {quote(slug)} does not end in a submission's number")
        if slug != submission_id(origin, board, number := int(digits)):
            raise BadRow(f"slug {quote(slug)} does not fit its board {quote(board)}")
        user = project_slug.removeprefix(_KERNELBOT_USER)
        # Only the legacy rows have no user name.
        author, author_key, is_legacy = author or f"user-{user}", f"id:{user}", author is None
    submission = Submission(
        id=slug,
        origin=origin,
        board=board,
        number=number,
        terms=KERNELBOT_TERMS if origin == KERNELBOT else terms,
        author=author,
        author_key=author_key,
        submitted=observed,
        file_name=file_name,
        declared_license=declared_license,
        is_second_hand=True,
    )
    return Record(submission, has_reshuffled_author=is_legacy)
