"""The meaning of a row: KernelBot's flat and legacy formats, and rows of one's own."""

import base64
from collections.abc import Mapping

from mirror.boards import board_name
from mirror.identity import KERNELBOT, Attribution, submission_id
from mirror.readers.cells import Cells
from mirror.readers.claims import flat_claims, legacy_claims
from mirror.readers.code import Code, decode_code
from mirror.readers.records import BadRow, Record, quote
from mirror.values.submissions import Content, Submission
from mirror.values.timing import timing_profile

MAX_BOARD_LENGTH = 200
MAX_LICENSE_LENGTH = 50_000

_LEGACY_COLUMNS = ("run_mode", "run_score", "run_passed", "run_result", "run_system_info")


def read_record(line: int, columns: Mapping[str, object], attribution: Attribution) -> Record:
    """Raises BadRow with the cause if the row cannot be taken."""
    row = Cells(columns)
    number, board_number = row.integer("submission_id"), row.integer("leaderboard_id")
    if number is None:
        raise _missing("submission_id", row)
    board = row.label("problem_name", MAX_BOARD_LENGTH)
    if board is None:
        if board_number is None:
            raise _missing("problem_name", row)
        board = board_name(board_number)
    origin, terms = attribution.of_row(looks_like_kernelbot=board_number is not None)

    is_legacy = _is_legacy(row)
    submitted = row.time("submission_time")
    claims = (legacy_claims if is_legacy else flat_claims)(row, timing_profile(board, submitted))
    if not claims and "code" not in row.names:
        raise _missing("code", row)
    code = _code(row)
    author, author_key = _author(row)
    submission = Submission(
        id=submission_id(origin, board, number),
        origin=origin,
        board=board,
        number=number,
        terms=terms,
        author=author,
        author_key=author_key,
        submitted=submitted,
        file_name=row.text("file_name"),
        declared_license=_license(row),
        source=Content.of(code.source) if code else None,
        # KernelIndex read the legacy files' binary column through an API that renders it as base64.
        base64_text=(
            Content.of(base64.b64encode(code.stored))
            if code and is_legacy and origin == KERNELBOT
            else None
        ),
    )
    return Record(
        line,
        submission,
        claims,
        code.source if code else None,
        has_reshuffled_author=is_legacy and author_key is not None,
    )


def _is_legacy(row: Cells) -> bool:
    if row.number("score") is not None:
        return False
    has_run = any(row.raw(name) is not None for name in _LEGACY_COLUMNS)
    return has_run or all(row.raw(name) is None for name in ("problem_name", "user_name"))


def _code(row: Cells) -> Code | None:
    truncated = row.raw("truncated_cells")
    if isinstance(truncated, list) and "code" in truncated:
        return None
    cell = row.raw("code")
    return None if cell is None else decode_code(cell)


def _author(row: Cells) -> tuple[str | None, str | None]:
    """The author's name and key. People rename themselves, so an id counts for more."""
    name, user_id = row.label("user_name"), row.identifier("user_id")
    if user_id is not None:
        return name or f"user-{user_id}", f"id:{user_id}"
    return name, f"name:{name}" if name else None


def _license(row: Cells) -> str | None:
    declared = {row.text(name, MAX_LICENSE_LENGTH) for name in ("license", "licence")} - {None}
    if len(declared) > 1:
        raise BadRow("the license and licence columns disagree. Keep one")
    return declared.pop() if declared else None


def _missing(name: str, row: Cells) -> BadRow:
    if name in row.names:
        return BadRow(f"{name} is empty")
    return BadRow(f"there is no {name} column, only {quote(row.names, 300)}")
