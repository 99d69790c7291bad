"""The site's queries. Only sorting by our own times gets slower as the store grows."""

from dataclasses import dataclass
from operator import attrgetter

from mirror.db.store import Store
from mirror.query.finder import Finder, gaps
from mirror.query.selection import Selection
from mirror.ranking.cohorts import cohort
from mirror.reports.stored import section_names
from mirror.results import Measurement, SubmissionReport, Summary
from mirror.values.claims import Claim
from mirror.values.provenance import UpstreamFile
from mirror.values.rankings import BoardTotals, Hit, Ranking
from mirror.web.overview import Overview, overview
from mirror.web.related_files import RelatedFile, profiles, related_file, upstream_source
from mirror.web.technique_shares import TechniqueShares, technique_shares

PAGE_ROWS = 50
#: Where the cache of verdicts cannot decide, a page gives up after trying this many.
MOST_CANDIDATES = 500


@dataclass(frozen=True)
class Page:
    rows: tuple[Summary, ...]
    #: Where the next page starts, or None after the last. A short page may have a next one.
    next_start: int | None
    #: Why the rows may be incomplete.
    notes: tuple[str, ...]
    #: The rows of all pages, or None if no kept count can tell.
    total: int | None


class Browser:
    def __init__(self, store: Store) -> None:
        self._store = store

    def boards(self) -> list[BoardTotals]:
        return self._store.rankings.boards()

    def problems(self) -> dict[str, str]:
        """By board, the names of the problems that submissions came with."""
        return self._store.problems.names()

    def rankings(self, board: str | None = None) -> list[Ranking]:
        """All of one board's, or those of every board's score."""
        return self._store.rankings.matching(board, scores_only=board is None)

    def ranking(self, cohort: int) -> Ranking | None:
        return self._store.rankings.get(cohort)

    def page(
        self, selection: Selection, start: int = 0, cohort: int | None = None, rows: int = PAGE_ROWS
    ) -> Page:
        """With `cohort`, only that ranking is searched, fastest first."""
        ranking = None if cohort is None else self.ranking(cohort)
        if cohort is not None and ranking is None:
            return Page((), None, ("There is no such ranking.",), 0)
        with self._store.verdicts.snapshot():
            return self._page(selection, ranking, start, rows)

    def _page(self, selection: Selection, ranking: Ranking | None, start: int, rows: int) -> Page:
        finder, notes = Finder(self._store, selection, ranking), gaps(self._store, selection)
        hits: list[Hit] = []
        next_start = None
        for seen, hit in enumerate(finder.scan(start, MOST_CANDIDATES + 1)):
            if seen == MOST_CANDIDATES or (hit and len(hits) == rows):
                next_start = start + seen
                break
            hits += [hit] if hit else []
        if next_start and len(hits) < rows:
            notes.append(f"This page tried {MOST_CANDIDATES} submissions. See the next for more.")
        summaries = (finder.summarize(hit, details=True) for hit in hits)
        total = finder.total() if start or next_start else len(hits)
        return Page(tuple(summaries), next_start, tuple(notes), total)

    def cohort_of(self, report: SubmissionReport, time: Measurement) -> int | None:
        """The ranking that a reported time is in."""
        if time.origin != "reported" or time.rank is None:
            return None
        return cohort(report.board, self._claim(report, time))

    def next_slower(self, submission_id: str, cohort: int, seconds: float) -> Summary | None:
        """The next slower submission. One with a source is preferred, if there is one nearby."""
        slower = self._store.rankings.first_after(cohort, seconds, but=submission_id)
        if slower is None:
            return None
        hit = Hit(self._store.submissions.resolve(slower), self.ranking(cohort))
        return Finder(self._store, Selection()).summarize(hit)

    def technique_shares(self, ranking: Ranking, best_per_author: bool) -> TechniqueShares:
        return technique_shares(self._store, ranking, best_per_author=best_per_author)

    def overview(self) -> Overview:
        with self._store.verdicts.snapshot():
            return overview(self._store)

    def upstream_source(self, file: UpstreamFile) -> bytes | None:
        return upstream_source(self._store, file)

    def related_file(self, report: SubmissionReport, digest: str) -> RelatedFile | None:
        return related_file(self._store, report, digest)

    def profiles(self, section_id: str) -> list[RelatedFile]:
        return profiles(self._store, section_id)

    def sections(self, submission_id: str) -> dict[str, str] | None:
        """The names of its report's sections, by id. None for a kernel."""
        submission = self._store.submissions.resolve(submission_id)
        return section_names(self._store, submission) if submission.section else None

    def notes(self, board: str | None = None) -> list[str]:
        """A warning that the rankings are out of date, or else that there is no such board."""
        behind = gaps(self._store, Selection(sort="time"))
        return behind or gaps(self._store, Selection(board=board))

    def _claim(self, report: SubmissionReport, time: Measurement) -> Claim:
        shown = attrgetter("gpu", "seconds", "runner", "case", "mode", "passed", "profile")
        claims = self._store.submissions.claims(report.id)
        return next(claim for claim in claims if shown(claim) == shown(time))
