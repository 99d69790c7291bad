"""A row of `mirror export`. Every verdict is worked out again, and the row's can only add doubt."""

import binascii
import math
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import pybase64

from mirror.identity.ids import KERNELBOT, Attribution, section_id, submission_id
from mirror.kernels.problems.boards import timing_profile
from mirror.readers.cells.claims import product
from mirror.readers.cells.code import MAX_SOURCE_BYTES
from mirror.readers.cells.typed import MAX_INTEGER, Cells
from mirror.readers.records import BadRow, Record, Row, Settings, quote
from mirror.readers.schemas.interface import Schema
from mirror.readers.schemas.kernelbot import MAX_BOARD_LENGTH, MAX_LICENSE_LENGTH
from mirror.readers.schemas.kernelindex import checked_digest, origin_of
from mirror.values.benchmarks import AttachedFile
from mirror.values.boards import REPORT_BOARD
from mirror.values.claims import Claim
from mirror.values.errors import MirrorError
from mirror.values.licenses import KERNELBOT_TERMS, LicenseStatus
from mirror.values.submissions import Content, Copy, Listing, Submission
from mirror.values.timing import TimingProfile

#: The column that tells an export from other datasets. It holds the format's version.
MARKER = "mirror_export"
VERSION = 1
#: Every column that is read.
COLUMNS = (
    *(MARKER, "id", "origin", "board", "number", "submitted", "file_name", "is_second_hand"),
    *("author", "author_key", "author_scope", "declared_license", "dataset_terms", "license"),
    *("source", "source_base64", "digest", "size", "undecoded_digest"),
    *("claims", "listings", "copies", "section", "given_gpu", "given_unit", "attachments"),
)

_MAX_TEXT_LENGTH = 5000
_SURROGATE = re.compile("[\ud800-\udfff]")
_FILE_NUMBER = re.compile("[0-9a-f]{12}")
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class ExportSchema(Schema):
    keys, columns = (MARKER,), COLUMNS

    def read(self, row: Row, line: int) -> Record:
        return read_export_row(row, self.settings)


def read_export_row(columns: Mapping[str, object], settings: Settings) -> Record:
    """Raises BadRow with the cause if the row cannot be taken."""
    row = Cells(columns)
    if (version := row.required(row.integer, MARKER)) != VERSION:
        raise BadRow(f"it is an export of version {version}, not {VERSION}. Upgrade kernel-mirror")
    # Some tools leave out empty cells, but these would be a silent loss.
    for name in ("claims", "listings", "copies"):
        if name not in columns:
            raise row.missing(name)
    code = _code(row)
    submission = _submission(row, code, settings.attribution)
    claims = tuple(_claim(each, submission.board) for each in row.each("claims"))
    listings = tuple(map(_listing, row.each("listings")))
    copies = tuple(map(_copy, row.each("copies")))
    _check_id(submission, is_listed=bool(listings))
    if submission.section is not None:
        return _section(row, submission, code)
    return Record(submission, claims, code, listings=listings, copies=copies)


def undecoded_forms(code: bytes) -> Iterator[Content]:
    """The texts that KernelIndex may have hashed in place of these bytes."""
    yield Content.of(pybase64.b64encode(code))
    postgres_hex = rb"\x" + binascii.hexlify(code)
    yield Content.of(pybase64.b64encode(postgres_hex))
    yield Content.of(postgres_hex)


def _submission(row: Cells, code: bytes | None, given: Attribution) -> Submission:
    origin, terms = _needed(row, "origin"), _exact(row, "dataset_terms")
    try:
        Attribution(origin)
    except MirrorError:
        raise BadRow(f"origin {quote(origin)} cannot begin an id") from None
    if origin == KERNELBOT and terms != KERNELBOT_TERMS:
        raise BadRow(f"KernelBot's terms are {KERNELBOT_TERMS}, not {quote(terms)}")
    if given.origin not in (None, origin) or given.terms not in (None, terms):
        raise BadRow("an export keeps its own origin and terms. Leave out --origin and --terms")
    verdict = Cells({}) if code is None else row.nested("license")
    if (status := _exact(verdict, "status")) not in (None, *LicenseStatus):
        raise BadRow(f"the licence status {quote(status)} is not one that mirror gives")
    return Submission(
        id=_needed(row, "id"),
        origin=origin,
        board=_needed(row, "board", MAX_BOARD_LENGTH),
        number=row.integer("number"),
        terms=terms,
        author=_exact(row, "author"),
        author_key=_exact(row, "author_key"),
        export=_exact(row, "author_scope"),
        submitted=row.time("submitted"),
        file_name=_exact(row, "file_name"),
        declared_license=_exact(row, "declared_license", MAX_LICENSE_LENGTH),
        source=_source(row, code),
        base64_text=_undecoded(row, code),
        is_second_hand=bool(row.truth("is_second_hand")),
        section=row.integer("section"),
        given_gpu=product(_exact(row, "given_gpu")),
        given_unit=_exact(row, "given_unit"),
        exported_status=status,
        exported_license=_exact(verdict, "concluded"),
    )


def _section(row: Cells, submission: Submission, code: bytes | None) -> Record:
    """A table of a benchmark report. Its claims are read from the report again."""
    from mirror.reports.parsing.documents import read_document
    from mirror.reports.parsing.flags import read_given

    try:
        read_given(submission.given_gpu, submission.given_unit, None, ())
    except MirrorError as error:
        raise BadRow(str(error).rstrip(".")) from None
    count = MAX_INTEGER if code is None else len(read_document(code).sections)
    if not 0 < (submission.section or 0) <= count:
        raise BadRow(f"the source has no section {submission.section}")
    return Record(submission, code=code, attached=tuple(map(_attached, row.each("attachments"))))


def _attached(row: Cells) -> AttachedFile:
    encoded = _exact(row, "content_base64", 2 * MAX_SOURCE_BYTES) or ""
    try:
        content = pybase64.b64decode(encoded, validate=True)
    except ValueError:
        raise BadRow("content_base64 is not base64") from None
    file = AttachedFile(_needed(row, "name"), content, min(row.integer("batch") or 1, 2**31))
    if file.attachment.digest != _needed(row, "digest"):
        raise BadRow(f"the attached file {quote(file.name)} was altered")
    return file


def _check_id(submission: Submission, *, is_listed: bool) -> None:
    """An id ends in the submission's number, or a file's digest, or else is a catalog's slug."""
    origin, board, number = submission.origin, submission.board, submission.number
    if submission.section is not None:
        name = submission.id.removesuffix(f"-{submission.section}")
        digest = submission.source.digest if submission.source else name[-12:]
        fits = name == section_id(origin, digest, 1, is_alone=True) and board == REPORT_BOARD
        fits = fits and number is None and bool(_FILE_NUMBER.fullmatch(name[-12:]))
    elif number is not None:
        fits = submission.id == submission_id(origin, board, number)
    elif is_listed and origin != KERNELBOT:
        fits = origin_of(submission.id) == origin
    else:
        # A file whose source was taken down has no digest to go by.
        source = submission.source
        digits = source.digest.removeprefix("sha256:")[:12] if source else submission.id[-12:]
        fits = submission.id == submission_id(origin, board, digits)
        fits = fits and bool(_FILE_NUMBER.fullmatch(digits))
    if not fits:
        raise BadRow(f"id {quote(submission.id, 100)} does not fit its origin, board and number")


def _code(row: Cells) -> bytes | None:
    """`source` is never decoded, however much it looks like base64."""
    text = _exact(row, "source", MAX_SOURCE_BYTES)
    encoded = _exact(row, "source_base64", 2 * MAX_SOURCE_BYTES)
    if text and encoded:
        raise BadRow("source and source_base64 are both given")
    if not (text or encoded):
        return b"" if row.raw("digest") else None
    try:
        code = text.encode() if text else pybase64.b64decode(encoded or "", validate=True)
    except ValueError:
        raise BadRow("source_base64 is not base64") from None
    if len(code) > MAX_SOURCE_BYTES:
        raise BadRow(f"the source is over the limit of {MAX_SOURCE_BYTES >> 20} MiB")
    return code


def _source(row: Cells, code: bytes | None) -> Content | None:
    if code is None:
        return None
    stated = Content(_needed(row, "digest"), row.required(row.integer, "size"))
    if (found := Content.of(code)) != stated:
        raise BadRow(
            f"the source was altered: it is {found.size:,} bytes with the digest {found.digest}, "
            f"not {stated.size:,} with {quote(stated.digest, 80)}"
        )
    return found


def _undecoded(row: Cells, code: bytes | None) -> Content | None:
    if (digest := _exact(row, "undecoded_digest")) is None:
        return None
    for form in undecoded_forms(code) if code is not None else ():
        if form.digest == digest:
            return form
    raise BadRow(f"undecoded_digest {quote(digest, 80)} is that of no encoding of the source")


def _claim(row: Cells, board: str) -> Claim:
    seconds, invalid_time = _duration(row, "seconds"), _exact(row, "invalid_time")
    if seconds == 0 or (seconds and invalid_time):
        raise BadRow("a claim has either seconds above zero or an invalid_time")
    mode = _exact(row, "mode")
    return Claim(
        gpu=product(_exact(row, "gpu")),
        seconds=seconds,
        runner=_exact(row, "runner"),
        case=_exact(row, "case"),
        mode=mode and mode.lower(),
        passed=row.truth("passed"),
        profile=_profile(row, board),
        torch=_exact(row, "torch"),
        run=_exact(row, "run"),
        samples=row.integer("samples"),
        std=_duration(row, "std"),
        best=_duration(row, "best"),
        worst=_duration(row, "worst"),
        invalid_time=invalid_time,
    )


def _profile(row: Cells, board: str) -> TimingProfile | None:
    if (name := _exact(row, "profile")) is None:
        return None
    if name not in (timing_profile(board), timing_profile(board, _LONG_AGO)):
        raise BadRow(f"profile {quote(name)} is not one that the board {quote(board)} has used")
    return TimingProfile(name)


def _duration(row: Cells, name: str) -> float | None:
    if (seconds := row.number(name)) is not None and not 0 <= seconds < math.inf:
        raise BadRow(f"{name} {seconds:g} is not a time")
    return seconds


def _listing(row: Cells) -> Listing:
    digest = _exact(row, "digest")
    content = Content(checked_digest(digest), row.required(row.integer, "size")) if digest else None
    revision = checked_digest(_needed(row, "revision_digest"))
    return Listing(revision, product(_exact(row, "gpu")), content)


def _copy(row: Cells) -> Copy:
    return Copy(
        location=_needed(row, "location"),
        path=_needed(row, "path"),
        commit=_exact(row, "commit"),
        author=_exact(row, "author"),
        date=row.time("date"),
        terms=_exact(row, "terms"),
    )


def _exact(row: Cells, name: str, limit: int = _MAX_TEXT_LENGTH) -> str | None:
    """Text as it was stored. Tidied, it would be another fact."""
    if (value := row.raw(name)) is None:
        return None
    if not isinstance(value, str):
        raise BadRow(f"{name} {quote(value)} is not text")
    if len(value) > limit:
        raise BadRow(f"{name} {quote(value)} is over the limit of {limit:,} characters")
    if not value.isascii() and _SURROGATE.search(value):
        raise BadRow(f"{name} has half of a surrogate pair")
    return value


def _needed(row: Cells, name: str, limit: int = _MAX_TEXT_LENGTH) -> str:
    if (value := _exact(row, name, limit)) is None:
        raise row.missing(name)
    return value
