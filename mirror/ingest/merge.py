"""How a row joins what is already known. Facts are added, and only a flag is overwritten."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from mirror.identity.ids import revisions
from mirror.ranking.cohorts import cohort
from mirror.readers.records import BadRow, Record, quote
from mirror.values.claims import Claim
from mirror.values.submissions import Content, Copy, Entry, Known, Listing, Submission

_NEVER = datetime.max.replace(tzinfo=UTC)
_KEPT = "What is stored is never overwritten"


class Draft:
    """One submission, while the rows of a batch are folded into it."""

    def __init__(self, known: Known | None) -> None:
        self._stored = self._submission = known.submission if known else None
        self._claims = {_identity(claim): claim for claim in known.claims} if known else {}
        self._listings = {each.digest: each for each in known.listings} if known else {}
        self._places = set(map(_place, known.copies)) if known else set()
        self._new_claims: list[Claim] = []
        self._new_listings: list[Listing] = []
        self._new_copies: list[Copy] = []
        self._code: bytes | None = None
        self._replaces_claims = False
        #: In words, each flag of a report that a newer one took the place of.
        self.replaced: list[str] = []

    @property
    def has_source(self) -> bool:
        return self._submission is not None and self._submission.source is not None

    def absorb(self, record: Record) -> bool:
        """Whether the row said anything new. Raises BadRow, changing nothing, if it conflicts."""
        known, before = self._submission, self._news()
        new = record.submission
        # An export's row may be older than a correction, so only the user's own flags replace.
        kept = _with_flags(known, new) if known and record.replaces_flags else known
        self._submission = _with_exported_verdict(_merge(kept, new), kept, new) if kept else new
        self.replaced += (
            f"{fact} {quote(old)} with {quote(other)}"
            for fact, old, other in (_flags(known, self._submission) if known else ())
            if old and other and old != other
        )
        if known is None or known.source is None:
            self._code = record.code
        if self._submission.section and self._submission != known and record.code:
            self._claim_anew(self._submission, record.code)
        for claim in () if self._submission.section else record.claims:
            if (identity := _identity(claim)) not in self._claims:
                self._claims[identity] = claim
                self._new_claims.append(claim)
        for listing in record.listings:
            old = self._listings.get(listing.digest)
            if old is None or (listing.content and not old.content):
                self._listings[listing.digest] = listing
                self._new_listings.append(listing)
        for copy in record.copies:
            if _place(copy) not in self._places:
                self._places.add(_place(copy))
                self._new_copies.append(copy)
        return self._news() > before or (
            self._submission is not known and self._submission != known
        )

    def entry(self) -> Entry | None:
        """What the store has to take, if anything."""
        submission = self._submission
        if submission is None or (not self._news() and submission == self._stored):
            return None
        return Entry(
            submission=submission,
            stored=self._stored,
            new_claims=tuple((each, cohort(submission.board, each)) for each in self._new_claims),
            new_listings=tuple(self._new_listings),
            new_copies=tuple(self._new_copies),
            revisions=revisions(submission, self._claims.values(), self._listings.values()),
            code=self._code,
            replaces_claims=self._replaces_claims,
        )

    def _claim_anew(self, section: Submission, report: bytes) -> None:
        """A section's claims follow from its bytes and its flags, which may come one by one."""
        from mirror.reports.stored import section_claims

        self._new_claims, self._replaces_claims = section_claims(section, report), True

    def _news(self) -> int:
        return len(self._new_claims) + len(self._new_listings) + len(self._new_copies)


def find_export(
    submissions: Iterable[Submission], stored: Callable[[str], Submission | None]
) -> str:
    """The name of the export that these legacy submissions, the first of their file, come from.

    No column names the export, and a file's bytes change whenever it is saved again. But each
    export deals out user ids afresh, so a file that gives stored submissions the very ids that
    they already have is the same export: re-saved, repaired, extended, or imported in part.
    """
    authors = sorted({(submission.id, submission.author_key) for submission in submissions})
    agrees: dict[str, bool] = {}
    for submission_id, author_key in authors:
        if (known := stored(submission_id)) and known.export:
            agrees[known.export] = agrees.get(known.export, True) and known.author_key == author_key
    fresh = Content.of(repr(authors).encode()).digest.removeprefix("sha256:")[:16]
    return next((export for export, agreed in agrees.items() if agreed), fresh)


def _merge(known: Submission, new: Submission) -> Submission:
    if known == new:
        return known
    is_file = known.number is None and not known.is_second_hand and known.source == new.source
    if is_file and known.source and new.number is None and not (known.section or new.section):
        # The same bytes were found again. The earliest copy speaks for them.
        return min(known, new, key=lambda each: each.submitted or _NEVER)
    _refuse_conflicts(known, new)
    if known.is_second_hand and not new.is_second_hand:
        known, new = new, known
    # An author's name, key and export only make sense together.
    author = known if known.author_key else new
    return replace(
        known,
        terms=known.terms or new.terms,
        author=author.author,
        author_key=author.author_key,
        export=author.export,
        submitted=known.submitted or new.submitted,
        file_name=known.file_name or new.file_name,
        declared_license=known.declared_license or new.declared_license,
        source=known.source or new.source,
        base64_text=known.base64_text or new.base64_text,
        taken_down=known.taken_down or new.taken_down,
        given_gpu=known.given_gpu or new.given_gpu,
        given_unit=known.given_unit or new.given_unit,
    )


def _with_exported_verdict(merged: Submission, known: Submission, new: Submission) -> Submission:
    """It comes with the source, so a store that already has that keeps its own view."""
    bearer = known if known.source else new
    status, license = bearer.exported_status, bearer.exported_license
    if (merged.exported_status, merged.exported_license) == (status, license):
        return merged
    return replace(merged, exported_status=status, exported_license=license)


def _refuse_conflicts(known: Submission, new: Submission) -> None:
    if (known.origin, known.board) != (new.origin, new.board):
        raise BadRow(
            f"the id {known.id} is taken by the board {quote(known.board)} of {known.origin}"
        )
    if known.section != new.section:
        raise BadRow(f"the id {known.id} is taken, by a {'report' if known.section else 'kernel'}")
    if known.source and new.source and known.source != new.source:
        raise BadRow(
            f"{known.id} is already mirrored with other bytes ({known.source.digest[:19]}…, "
            f"and this row has {new.source.digest[:19]}…). {_KEPT}"
        )
    if (known.taken_down and new.source) or (known.source and new.taken_down):
        raise BadRow(f"{known.id} was taken down, and this row gives it another source")
    for fact, old, other in (
        ("the declared licence", known.declared_license, new.declared_license),
        ("the dataset terms", known.terms, new.terms),
        *_flags(known, new),
    ):
        if old and other and old != other:
            raise BadRow(f"{known.id} already has {fact} {quote(old)}, not {quote(other)}. {_KEPT}")


def _with_flags(known: Submission, new: Submission) -> Submission:
    return replace(
        known,
        given_gpu=new.given_gpu or known.given_gpu,
        given_unit=new.given_unit or known.given_unit,
        submitted=new.submitted or known.submitted,
    )


def _flags(known: Submission, new: Submission) -> Iterator[tuple[str, str | None, str | None]]:
    yield "the GPU", known.given_gpu, new.given_gpu
    yield "the unit", known.given_unit, new.given_unit
    yield "the date", _report_date(known), _report_date(new)


def _report_date(submission: Submission) -> str | None:
    return str(submission.submitted.date()) if submission.section and submission.submitted else None


def _place(copy: Copy) -> Hashable:
    return copy.location, copy.path, copy.commit


def _identity(claim: Claim) -> Hashable:
    # Spreadsheets keep 15 digits of a time, and it is still the same claim after that.
    seconds = None if claim.seconds is None else f"{claim.seconds:.11e}"
    place = (claim.gpu, claim.runner, claim.run, claim.mode, claim.case)
    return (*place, claim.passed, seconds, claim.invalid_time)
