"""Whether two submissions have one author, and whether their order is known."""

from collections.abc import Iterable, Sequence

from mirror.analyzers.licenses.folders import is_in_others_folder
from mirror.analyzers.licenses.people import spellings
from mirror.analyzers.provenance.links import owner_of
from mirror.values.submissions import LIBRARY_AUTHOR, Copy, Submission

_SHORTEST_NAME = 4
# What tools and defaults call anybody.
_NOBODY = {"admin", "agent", "anon", "anonymous", "claude", "none", "root", "test", "ubuntu"}
_NOBODY |= {"unknown", "user", "yourname"}


def same_author(one: Submission, other: Submission) -> bool | None:
    """None if that is unknown. User ids can be compared only within one export."""
    is_same_export = (one.origin, one.export) == (other.origin, other.export)
    if one.author_key and other.author_key and is_same_export:
        return one.author_key == other.author_key
    return None


def is_in_library(submission: Submission) -> bool:
    """A library is read as it stands, so it is not known which of its files had a text first."""
    return (submission.author_key or "").startswith(LIBRARY_AUTHOR)


def may_precede(later: Submission, earlier: Submission) -> bool:
    """Whether a submission that sorts after another may still have had their text first."""
    if is_in_library(later):
        return True
    if later.submitted and later.submitted != earlier.submitted:
        return False
    # Submission numbers are given out in order, but by each origin for itself.
    return not (later.origin == earlier.origin and 0 < (earlier.number or 0) < (later.number or 0))


def first_in_others_folder(submission: Submission, copies: Sequence[Copy]) -> Copy | None:
    """The copy that says that whoever committed the file only collected it, if there is one."""
    return next(
        (
            copy
            for copy in copies
            if (copy.license or copy.author)
            and not (copy.date and submission.submitted and copy.date > submission.submitted)
            and is_in_others_folder(copy.path, is_library=is_in_library(submission))
        ),
        None,
    )


def wrote_file(row: Submission, copies: Iterable[Copy]) -> bool:
    """Whether a row's author has the name of a file's committer, or of its repository's owner."""
    ours = {name for name in spellings(row.author or "") if len(name) >= _SHORTEST_NAME} - _NOBODY
    # Digits tell accounts apart, and a spelling leaves them out.
    return any(
        ours & spellings(name) and _digits(name) == _digits(row.author or "")
        for copy in copies
        for name in (copy.author or "", "" if copy.license_doubt else owner_of(copy.location))
    )


def _digits(name: str) -> list[str]:
    return list(filter(str.isdigit, name))
