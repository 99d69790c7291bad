"""What publishing returns."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class PublishReport:
    #: The path of the first page.
    index: str
    boards: int
    entries: int
    #: The entries that have an outcome, other than `not-run`.
    rerun: int
    #: The sources that were published, and how many of those only because all were asked for.
    sources: int
    unlicensed: int
    #: The sources that were not, by a code such as `NOT_ALLOWED`.
    withheld: Mapping[str, int]
    receipts: int
    #: Receipts that were left out, for a local path or the words of a source that is withheld.
    withheld_receipts: int
    #: The store's own runs that have no receipt, and why they could not be signed.
    unsigned: int
    key_problem: str | None
    #: Sections of benchmark reports that were selected. They are never published.
    reports: int
    #: Files of the site before that this one lacks.
    removed: int
