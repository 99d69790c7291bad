"""The declared licence of rows that have no number, and are one submission by their bytes alone."""

from mirror.readers.schemas.kernelbot import MAX_LICENSE_LENGTH
from mirror.values.submissions import Submission

# The audit reads no licence in such a cell, and quotes it to a reviewer.
_DISAGREE, _NOTHING = "rows with these bytes disagree: ", "no licence"


def are_by_one_author(one: Submission, other: Submission) -> bool:
    return one.author_key is not None and one.author_key == other.author_key


def shared_declaration(earlier: Submission, later: Submission) -> str | None:
    """Nobody can give a licence for another's row, nor overrule one, by coming first or last."""
    first, second = earlier.declared_license, later.declared_license
    is_ordered = earlier.submitted and later.submitted and earlier.submitted < later.submitted
    if first == second or (is_ordered and second is None):
        return first
    if earlier.author_key == later.author_key and not (first and second):
        return first or second
    said = {part for cell in (first, second) for part in _parts(cell or _NOTHING)}
    return f"{_DISAGREE}{'; '.join(sorted(said))}"[:MAX_LICENSE_LENGTH]


def is_disputed(submission: Submission) -> bool:
    return (submission.declared_license or "").startswith(_DISAGREE)


def _parts(cell: str) -> list[str]:
    return cell.removeprefix(_DISAGREE).split("; ") if cell.startswith(_DISAGREE) else [cell]
