"""The site's queries."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter

from mirror.db.store import Store
from mirror.query.boards import board_titles, is_called
from mirror.query.cache.reading import MOST_DERIVED, CachedVerdicts
from mirror.query.finder import Finder, gaps
from mirror.query.selection import Selection
from mirror.ranking.cohorts import cohort
from mirror.reports.stored import section_names
from mirror.results import Measurement, SubmissionReport, Summary
from mirror.values.claims import Claim
from mirror.values.errors import UnknownReferenceError
from mirror.values.provenance import UpstreamFile
from mirror.values.rankings import BoardTotals, Hit, Ranking
from mirror.web.overview import Overview, overview
from mirror.web.related_files import RelatedFile, profiles, related_file, upstream_source
from mirror.web.technique_shares import TechniqueShares, technique_shares

PAGE_ROWS = 50
#: While many verdicts are stale, a page that filters by licence derives only this many.
MOST_CANDIDATES = 200

_CATCHING_UP = (
    "An import or its analysis is unfinished, so ranks may leave out its rows, and licence "
    "statuses may be missing here. A submission's own page has both."
)


@dataclass(frozen=True)
class Page:
    rows: tuple[Summary, ...]
    #: Where the next page starts, or None after the last.
    next_start: int | None
    #: Why the rows may be incomplete.
    notes: tuple[str, ...]
    #: The rows of all pages. None if the page is partial, or they were too slow to count.
    total: int | None
    #: The first row of the next page.
    following: Summary | None = None
    #: Whether it may be short, and starts are counted in submissions tried and not in rows.
    is_partial: bool = False


class Browser:
    def __init__(self, store: Store) -> None:
        self._store = store

    def boards(self) -> list[BoardTotals]:
        return self._store.rankings.boards()

    @cached_property
    def problems(self) -> dict[str, str]:
        """By board, the names of the problems that submissions came with."""
        return self._store.problems.names()

    def titles(self) -> dict[str, str | None]:
        return board_titles(self._store, self.problems)

    def boards_called(self, words: str) -> dict[str, str | None]:
        """The boards that have each word in their name or title, and their titles."""
        titles, wanted = self.titles(), re.findall(r"[^\W_]+", words)
        return {
            name: titles.get(name)
            for name in (totals.board for totals in self.boards())
            if wanted and all(is_called(word, name, titles.get(name)) for word in wanted)
        }

    def authors_called(self, words: str) -> list[str]:
        """Those whose name holds the words, whatever their case. The closest come first."""
        wanted = words.casefold()
        found = (name for name in self._store.rankings.authors() if wanted in name.casefold())
        return sorted(found, key=lambda name: (len(name), name)) if wanted else []

    def resolve(self, reference: str) -> str | None:
        with suppress(UnknownReferenceError):
            return self._store.submissions.resolve(reference).id
        return None

    def gpus(self) -> list[str]:
        return self._store.search.gpus()

    def rankings(self, board: str | None = None, gpu: str | None = None) -> list[Ranking]:
        """All of one board's, or those of every board's score."""
        finder = Finder(self._store, Selection(gpu=gpu))
        found = self._store.rankings.matching(board, scores_only=board is None)
        return [ranking for ranking in found if finder.wants_runner(ranking.gpu, ranking.fleet)]

    def ranking(self, cohort: int) -> Ranking | None:
        return self._store.rankings.get(cohort)

    def first(self, ranking: Ranking, selection: Selection) -> Summary | None:
        """The fastest in a ranking that passes."""
        with self._store.verdicts.snapshot():
            finder = Finder(self._store, selection, ranking)
            summarize = partial(finder.summarize, kept_only=self._is_catching_up())
            return next(map(summarize, finder.rows(0, 1)), None)

    def leaders_with_runs(self, rankings: Sequence[Ranking]) -> dict[int, Summary | None]:
        """By cohort, the fastest in each of these rankings, if it has been run."""
        run = self._store.rankings.leaders_with_runs([ranking.cohort for ranking in rankings])
        return {one.cohort: self.first(one, Selection()) for one in rankings if one.cohort in run}

    def page(
        self,
        selection: Selection,
        start: int = 0,
        cohort: int | None = None,
        rows: int = PAGE_ROWS,
        *,
        counts_all: bool = False,
    ) -> Page:
        """With `cohort`, only that ranking is searched, fastest first."""
        ranking = None if cohort is None else self.ranking(cohort)
        if cohort is not None and ranking is None:
            return Page((), None, ("There is no such ranking.",), 0)
        with self._store.verdicts.snapshot():
            finder, notes = Finder(self._store, selection, ranking), gaps(self._store, selection)
            if kept_only := self._is_catching_up():
                notes.append(_CATCHING_UP)
            summarize = partial(finder.summarize, details=True, kept_only=kept_only)
            if finder.awaits_verdicts:
                return _partial_page(finder, summarize, start, rows, notes)
            hits = finder.rows(start, rows + 1)
            following = summarize(hits.pop()) if len(hits) > rows else None
            is_last = not following and (hits or not start)
            return Page(
                tuple(map(summarize, hits)),
                start + rows if following else None,
                tuple(notes),
                start + len(hits) if is_last else finder.total(is_quick=not counts_all),
                following,
            )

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

    def notes(self, board: str | None = None, gpu: str | None = None) -> list[str]:
        """A warning that the rankings are out of date, or else that a name is not known."""
        behind = gaps(self._store, Selection(sort="time"))
        return behind or gaps(self._store, Selection(board=board, gpu=gpu))

    def _is_catching_up(self) -> bool:
        """Deriving a whole page's ranks and verdicts then would keep other visitors waiting."""
        is_behind = self._store.rankings.is_stale() or self._store.lineage.is_stale()
        return is_behind and CachedVerdicts(self._store).count_stale() > MOST_DERIVED

    def _claim(self, report: SubmissionReport, time: Measurement) -> Claim:
        shown = attrgetter("gpu", "seconds", "runner", "case", "mode", "passed", "profile")
        claims = self._store.submissions.claims(report.id)
        return next(claim for claim in claims if shown(claim) == shown(time))


def _partial_page(
    finder: Finder, summarize: Callable[[Hit], Summary], start: int, rows: int, notes: list[str]
) -> Page:
    hits: list[Hit] = []
    next_start = None
    for seen, hit in enumerate(finder.scan(start, MOST_CANDIDATES + 1)):
        if seen == MOST_CANDIDATES or (hit and len(hits) == rows):
            next_start = start + seen
            break
        hits += [hit] if hit else []
    if is_partial := bool(start or next_start):
        notes.append(
            "Many verdicts are not worked out yet, so there is no total, and a page ends once it "
            f"has tried {MOST_CANDIDATES} submissions. Run `mirror analyze`, or wait for a command "
            "that is writing to the store."
        )
    summaries = tuple(map(summarize, hits))
    total = None if is_partial else len(hits)
    return Page(summaries, next_start, tuple(notes), total, is_partial=is_partial)
