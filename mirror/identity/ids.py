"""How submissions are named: origins, ids and revision digests."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import msgspec

from mirror.identity.boards import operation
from mirror.values.boards import REPORT_BOARD
from mirror.values.claims import Claim
from mirror.values.errors import MirrorError
from mirror.values.gpus import Gpu, find_gpu
from mirror.values.licenses import KERNELBOT_TERMS
from mirror.values.submissions import Content, Listing, Revision, Submission

KERNELBOT = "kernelbot"
LOCAL = "local"
ORIGIN = re.compile(r"[A-Za-z0-9][\w.-]{0,63}")

_BASE64_ALIAS = "KernelIndex hashed the source's base64 text, not the decoded bytes"
_OTHER_FACTS = "KernelIndex lists it with other bytes, another file name or another operation"
_DEFAULT_FILE_NAME = "submission.py"
_SHORT_DIGEST = re.compile(r"[0-9a-f]{12}")
# Equals RFC 8785 for ASCII keys and whole numbers, and is far quicker than `rfc8785`.
_canonical = msgspec.json.Encoder(order="sorted").encode


@dataclass(frozen=True)
class Attribution:
    """What the user says about where a dataset came from."""

    origin: str | None = None
    terms: str | None = None

    def __post_init__(self) -> None:
        if self.origin is not None and not ORIGIN.fullmatch(self.origin):
            raise MirrorError(
                f"The origin {self.origin!r} cannot begin an id. "
                "Use up to 64 letters, digits, dots and hyphens, such as 'my-team'."
            )
        if self.terms is not None and not (self.terms.strip() and self.terms.isprintable()):
            raise MirrorError("Give the terms on one line, such as 'Apache-2.0'.")
        if self.origin == KERNELBOT and self.terms not in (None, KERNELBOT_TERMS):
            raise MirrorError(
                f"KernelBot's terms are {KERNELBOT_TERMS}. Name another origin for other terms."
            )

    def of_row(self, *, looks_like_kernelbot: bool) -> tuple[str, str | None]:
        """The origin and terms of one row."""
        origin = self.origin or (KERNELBOT if looks_like_kernelbot else LOCAL)
        return origin, KERNELBOT_TERMS if origin == KERNELBOT else self.terms


def submission_id(origin: str, board: str, number: int | str) -> str:
    """An id must be one word in a shell or a URL, so other characters in `board` become `-`."""
    slug = re.sub(r"[^\w.]|_", "-", board)
    return f"{origin}-{slug}-{number}"


def own_name(name: str, board: str) -> str:
    """What tells a submission's id from the others on its board, such as its number.

    A catalog's id need not hold the board, and then all after the origin is the kernel's name.
    """
    stem, _, last = name.rpartition("-")
    middle = submission_id("", board, "")
    if (last.isdecimal() and f"{stem}-".endswith(middle)) or _SHORT_DIGEST.fullmatch(last):
        return last
    return name.partition("-")[2].removeprefix(middle[1:])


def digest_id(origin: str, board: str, digest: str) -> str:
    """For a file or a report, which has no number."""
    return submission_id(origin, board, digest.removeprefix("sha256:")[:12])


def section_id(origin: str, digest: str, section: int, *, is_alone: bool) -> str:
    name = digest_id(origin, REPORT_BOARD, digest)
    return name if is_alone else f"{name}-{section}"


def revisions(
    submission: Submission, claims: Iterable[Claim], listings: Collection[Listing] = ()
) -> tuple[Revision, ...]:
    """One digest for each known GPU that the claims name, the aliases, and any listed one."""
    if submission.section:
        return ()
    known = {gpu for claim in claims if claim.gpu and (gpu := find_gpu(claim.gpu))}
    gpus: list[Gpu | None] = [*sorted(known, key=lambda gpu: gpu.product)] or [None]
    # Another origin's manifest has fields that only its own record gives.
    is_ours = submission.origin == KERNELBOT or not listings
    found = {
        (digest := revision_digest(submission, content, gpu)): Revision(
            digest, gpu.product if gpu else None, reason
        )
        for content, reason in ((submission.source, None), (submission.base64_text, _BASE64_ALIAS))
        if content and is_ours
        for gpu in gpus
    }
    reason = _OTHER_FACTS if found else None
    in_order = sorted(listings, key=lambda listing: (listing.gpu or "", listing.digest))
    for listing in () if submission.taken_down else in_order:
        found.setdefault(listing.digest, Revision(listing.digest, listing.gpu, reason))
    return tuple(found.values())


def revision_digest(submission: Submission, content: Content, gpu: Gpu | None) -> str:
    """KernelIndex's digest of an `ImplementationRevision` manifest."""
    board = operation(submission.id_board)
    # A file has no number, and its id ends in digits of its digest.
    number = submission.id.rpartition("-")[2] if submission.number is None else submission.number
    manifest = _canonical(
        {
            "apiVersion": "kernelindex.dev/v1alpha1",
            "kind": "ImplementationRevision",
            "spec": {
                "projectRevision": {"version": f"submission-{number}"},
                "operation": {"specDigest": board.digest},
                "callable": {"language": "python"},
                "licensing": {},
                "support": {
                    "hardwareArchitectures": [gpu.architecture] if gpu else [],
                    "productsTested": [gpu.product] if gpu else [],
                    "dtypes": board.dtypes,
                },
                "source": {
                    "contentDigest": content.digest,
                    "fileName": submission.file_name or _DEFAULT_FILE_NAME,
                    "sizeBytes": content.size,
                },
            },
        }
    )
    return Content.of(manifest).digest
