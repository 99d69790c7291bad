"""Applies a selection. SQLite filters on facts and cached verdicts, and this module on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from mirror.analyzers import licenses, techniques
from mirror.audit.provenance import Tracer
from mirror.compliance.dossier import Dossier
from mirror.compliance.policy import read_policy
from mirror.compliance.terms import Terms, decide_terms
from mirror.db.search import Criteria
from mirror.db.sources import author_of
from mirror.db.store import Store
from mirror.db.words import WORDS_VERSION
from mirror.kernels.problems.floor import claim_floor
from mirror.output.text import storable
from mirror.query.cache.reading import MOST_DERIVED, CachedVerdicts
from mirror.query.cache.verdict import Verdict
from mirror.query.claimed_speedups import shown_speedup
from mirror.query.selection import Selection
from mirror.query.standing import Shown, shown_claim, standing
from mirror.ranking.cohorts import cohort, runner_name
from mirror.ranking.rulings import RuledClaim, overall, rule
from mirror.results import Summary
from mirror.values.analyses import Analyzer
from mirror.values.evidence import Evidence, Level
from mirror.values.gpus import find_gpu, short_name
from mirror.values.licenses import Decision
from mirror.values.rankings import Hit, MeasuredTime, Ranking
from mirror.values.runs import Run
from mirror.values.submissions import Submission
from mirror.values.techniques import label
from mirror.verify.evidence import (
    failures,
    is_model,
    is_on_device,
    submission_evidence,
)
from mirror.verify.measured import MeasuredRanking, ranked_runs
from mirror.verify.outcomes import KnownFailures, deciding_outcome

_MOST_NAMED = 20


class Refusal(NamedTuple):
    #: The field of `Selection`.
    filter: str
    #: What the submission has in place of what is wanted.
    found: str | Terms | None = None


class Finder:
    """It caches what it has read, so make a new one for each report."""

    def __init__(self, store: Store, selection: Selection, ranking: Ranking | None = None) -> None:
        """With `ranking`, only that one is searched, in order of time."""
        self._store, self._selection, self._ranking = store, selection, ranking
        self._tracer, self._failures = Tracer(store), KnownFailures(store)
        policy = selection.policy
        self._policy = None if policy is None else read_policy(policy, selection.uses)
        self._levels = set(selection.evidence)
        if Level.REPRODUCED in self._levels:
            self._levels.add(Level.REPLICATED)
        self._gpu, self._runner = _gpu_and_runner(store, selection.gpu)

    def __iter__(self) -> Iterator[Hit]:
        return islice(filter(None, self.scan()), self._selection.limit)

    def scan(self, start: int = 0, most: int | None = None) -> Iterator[Hit | None]:
        """One item for each candidate from the `start`th on: None where it does not pass."""
        with self._store.verdicts.snapshot():
            yield from islice(self._candidates(start, most), most)

    def rows(self, start: int, most: int) -> list[Hit]:
        """Up to `most` of those that pass, from the `start`th of them on."""
        has_gaps = self._sifts_authors or not (self._ranking or self._is_in_index_order)
        if self._is_decided_by_sqlite and not has_gaps:
            return [*filter(None, self.scan(start, most))]
        return [*islice(filter(None, self.scan()), start, start + most)]

    @property
    def awaits_verdicts(self) -> bool:
        """Whether it filters by licence while too many verdicts are stale to derive them all."""
        return self._asks_terms and self._cache.count_stale(self.criteria.board) > MOST_DERIVED

    def total(self, *, is_quick: bool) -> int | None:
        """How many rows pass. None if it `awaits_verdicts`, or is too much for a quick count.

        Call it in the snapshot in which the rows are read.
        """
        if (kept := self._kept_total()) is not None or self.awaits_verdicts:
            return kept
        selection, search, criteria = self._selection, self._store.search, self.criteria
        if self._ranking:
            criteria = replace(criteria, board=self._ranking.board)
        if is_quick and not search.is_quick_to_count(criteria):
            return None
        if self._is_decided_by_sqlite:
            if self._is_in_index_order and not self._ranking:
                return search.count(criteria)
            if selection.sort != "measured" and not self._store.rankings.is_stale():
                return search.count_in_rankings(
                    criteria,
                    [ranking.cohort for ranking in self._rankings],
                    best_per_author=selection.best_per_author,
                    or_once=not (self._ranking or selection.best_per_author),
                )
        is_importing = self._store.rankings.is_stale() and self._cache.count_stale() > MOST_DERIVED
        return None if is_quick and is_importing else sum(1 for hit in self.scan() if hit)

    def _kept_total(self) -> int | None:
        """From the counts that the store keeps, if those can tell."""
        selection, criteria = self._selection, replace(self.criteria, kinds=None, has_runs=False)
        if selection.outcome or selection.drop_disputed:
            return None
        if self._ranking or selection.best_per_author:
            if selection.tells_revisions_apart:
                return None
            sizes = attrgetter("authors" if selection.best_per_author else "size")
            return sum(map(sizes, self._rankings))
        if not (self._has_one_row_each and replace(criteria, has_source=False).is_of_verdicts):
            return None
        if not self._asks_verdicts:
            boards = [
                one for one in self._store.rankings.boards() if criteria.board in (None, one.board)
            ]
            sizes = attrgetter("with_source" if selection.has_source else "submissions")
            return None if self._store.rankings.is_stale() else sum(map(sizes, boards))
        verdicts, pending = self._cache.counts(criteria.board)
        passing = (number for verdict, number in verdicts.items() if self._may_pass(verdict))
        return None if pending else sum(passing)

    def _candidates(self, start: int, most: int | None) -> Iterator[Hit | None]:
        if self._ranking:
            return self._in_ranking(self._ranking, start) if self._rankings else iter(())
        if self._selection.is_by_time:
            return islice(self._by_time(), start, None)
        if self._selection.sort == "measured":
            return islice(self._by_measured_time(), start, None)
        criteria = replace(self.criteria, most=most)
        found = self._store.search.in_order(criteria, self._selection.sort, start)
        return (hit if self._passes(hit := Hit(submission)) else None for submission in found)

    def summarize(self, hit: Hit, *, details: bool = False, kept_only: bool = False) -> Summary:
        """With `kept_only`, a rank is as last built, and a stale licence status is left out."""
        submission, ruled = hit.submission, self.claims(hit)
        runs, shown = self._store.runs(submission.id), shown_claim(hit, ruled)
        evidence = standing(shown, ruled, runs)
        summary = Summary(
            *(submission.id, submission.board, submission.author),
            *(evidence.level, evidence.disputed, submission.submitted),
            has_source=submission.source is not None,
            failures=failures(runs),
            path=self._store.submissions.path(submission),
            board_inferred_from=submission.board_inferred_from,
            problem=submission.problem,
            rank_caveat=shown.caveat if shown else None,
            **overall(ruled or self._all_claims(hit)).fields,
        )
        if shown:
            best = shown.claim
            floor = claim_floor(submission.board, best)
            rank_of = self._store.ranks.last_built if kept_only else self._store.ranks.reported
            rank, of = rank_of(submission.id, shown.cohort, shown.seconds, floor)
            summary = replace(summary, seconds=shown.seconds, rank=rank, of=of, gpu=best.gpu)
            runner = runner_name(best.gpu or "", best.runner)
            summary = replace(summary, fleet=runner, case=best.case, profile=best.profile)
        # A ranking holds only times, so its claims leave out the ratios.
        is_apart = hit.ranking and submission.problem
        claims = [entry.claim for entry in (self._all_claims(hit) if is_apart else ruled)]
        if ratio := shown_speedup([one for one in claims if summary.gpu in (None, one.gpu)]):
            summary = replace(
                summary, gpu=ratio.gpu, speedup=ratio.speedup, baseline=ratio.baseline
            )
        if ours := hit.measured or _measured_beside(shown, runs):
            summary = _with_measured(summary, ours)
        if not details:
            return summary
        source = submission.source
        found = source and self._store.findings.techniques(source.digest, techniques.RULES_VERSION)
        labels = None
        if found and (found.techniques or not found.problem):
            labels = tuple(label(technique.name, technique.value) for technique in found.techniques)
        is_known = not kept_only or self._asks_terms or self._cache.get(submission.id)
        status = self._terms(submission).status if is_known else None
        previous = self._store.submissions.previous(submission)
        return replace(summary, license_status=status, techniques=labels, previous=previous)

    @cached_property
    def _cache(self) -> CachedVerdicts:
        return CachedVerdicts(self._store)

    @property
    def _asks_verdicts(self) -> bool:
        selection = self._selection
        of_runs = self._levels or selection.disputed is not None or selection.drop_disputed
        return bool(of_runs) or self._asks_terms

    @property
    def _asks_terms(self) -> bool:
        return bool(self._selection.license_status or self._policy)

    @property
    def _has_one_row_each(self) -> bool:
        """Whether each submission is listed once, and judged by all its claims."""
        return self._is_in_index_order and not (self._ranking or self._gpu)

    @property
    def _is_in_index_order(self) -> bool:
        return not (self._selection.is_by_time or self._selection.sort == "measured")

    @property
    def _sifts_authors(self) -> bool:
        """Without filters, each author's best is already marked. With them, it may be slower."""
        return self._selection.best_per_author and self._selection.tells_revisions_apart

    @cached_property
    def _is_decided_by_sqlite(self) -> bool:
        """Whether each submission that meets `criteria` is sure to pass."""
        selection = self._selection
        if selection.outcome or selection.drop_disputed:
            return False
        if (self._levels or selection.disputed is not None) and not self._has_one_row_each:
            return False
        return not (self._asks_verdicts and self._cache.count_stale())

    @cached_property
    def _rankings(self) -> list[Ranking]:
        """Those that are searched in order of time."""
        board, matching = self.criteria.board, self._store.rankings.matching
        return [
            ranking
            for ranking in ([self._ranking] if self._ranking else matching(board, scores_only=True))
            if board in (None, ranking.board) and self.wants_runner(ranking.gpu, ranking.fleet)
        ]

    @cached_property
    def criteria(self) -> Criteria:
        selection = self._selection
        needs_run = selection.disputed or (self._levels and "reported" not in self._levels)
        kinds = self._cache.kinds(self._may_pass) if self._asks_verdicts else None
        return Criteria(
            board=selection.board and storable(selection.board),
            author=selection.author and storable(selection.author),
            gpu=self._gpu,
            runner=self._runner,
            words=tuple(map(storable, selection.words)),
            language=selection.language,
            techniques=tuple(
                (name, _stored_forms(value)) for name, value in selection.technique_values
            ),
            rules_version=techniques.RULES_VERSION,
            no_cheats=selection.no_cheats,
            has_source=selection.has_source,
            has_runs=bool(selection.outcome)
            or bool(needs_run and (kinds is None or self._cache.count_stale())),
            kinds=kinds,
        )

    def _by_time(self) -> Iterator[Hit | None]:
        """One ranking after another, since times from two cannot be compared. Then the rest."""
        for ranking in self._rankings:
            yield from self._in_ranking(ranking, 0)
        if not self._selection.best_per_author:
            unranked = replace(self.criteria, is_unranked=True)
            for hit in map(Hit, self._store.search.in_order(unranked, "id", 0)):
                yield hit if self._passes(hit) else None

    def _by_measured_time(self) -> Iterator[Hit | None]:
        """One board and device after another. Then those that have no time of ours."""
        search, criteria = self._store.search, self.criteria
        with_runs = search.in_order(replace(criteria, has_runs=True), "id", 0)
        candidates = {submission.id: submission for submission in with_runs}
        listed = set()
        for name, time in MeasuredRanking(self._store, criteria.board):
            if name in candidates and self.wants_device(time.device):
                listed.add(name)
                yield hit if self._passes(hit := Hit(candidates[name], measured=time)) else None
        for hit in map(Hit, search.in_order(criteria, "id", 0)):
            if hit.submission.id not in listed:
                yield hit if self._passes(hit) else None

    def _in_ranking(self, ranking: Ranking, start: int) -> Iterator[Hit | None]:
        selection, search = self._selection, self._store.search
        criteria = replace(self.criteria, board=ranking.board, gpu=None, runner=None)
        if not self._sifts_authors:
            is_marked = selection.best_per_author
            found = search.by_time(criteria, ranking.cohort, start, best_per_author=is_marked)
            for submission in found:
                yield hit if self._passes(hit := Hit(submission, ranking)) else None
            return
        authors = set()
        found = search.by_time(criteria, ranking.cohort, 0, best_per_author=False)
        for number, submission in enumerate(found):
            hit, author = Hit(submission, ranking), author_of(submission)
            if is_best := author not in authors and self._passes(hit):
                authors.add(author)
            if number >= start:
                yield hit if is_best else None

    def _passes(self, hit: Hit) -> bool:
        return self.refusal(hit) is None

    def refusal(self, hit: Hit) -> Refusal | None:
        """The first filter that it fails, of those that SQLite does not apply."""
        selection = self._selection
        if self._runner and not self.claims(hit):
            return Refusal("gpu")
        if (selection.outcome or selection.drop_disputed) and (
            refusal := self._refusal_by_runs(hit.submission)
        ):
            return refusal
        if self._levels or selection.disputed is not None:
            evidence = self._evidence(hit)
            if self._levels and evidence.level not in self._levels:
                return Refusal("evidence", evidence.level)
            if selection.disputed not in (None, evidence.disputed):
                return Refusal("disputed")
        if self._asks_terms:
            return self._refusal_by_terms(self._terms(hit.submission))
        return None

    def _refusal_by_runs(self, submission: Submission) -> Refusal | None:
        selection, runs = self._selection, self._store.runs(submission.id)
        claims = self._store.submissions.claims(submission.id) if runs else []
        if selection.outcome and (found := deciding_outcome(claims, runs)) not in selection.outcome:
            return Refusal("outcome", found)
        if selection.drop_disputed:
            if failed := self._failures.of(submission, runs):
                return Refusal("drop_disputed", failed[0])
            if submission_evidence(claims, runs).disputed:
                return Refusal("drop_disputed")
        return None

    def _may_pass(self, verdict: Verdict) -> bool:
        """The answer is exact if each submission has one row. Otherwise only a no is."""
        selection, runs = self._selection, verdict.runs
        possible: Sequence[Evidence] = (Evidence(),)
        if runs:
            possible = (runs.listed,) if self._has_one_row_each else runs.possible
        return (
            not (selection.drop_disputed and verdict.evidence.disputed)
            and (not self._levels or any(one.level in self._levels for one in possible))
            and selection.disputed in (None, *(one.disputed for one in possible))
            and (verdict.has_source or not selection.has_source)
            and not self._refusal_by_terms(verdict.terms)
        )

    def _terms(self, submission: Submission) -> Terms:
        cached = self._cache.get(submission.id)
        return cached.terms if cached else Terms.of(Dossier.of(self._tracer, submission))

    def _refusal_by_terms(self, terms: Terms) -> Refusal | None:
        if (wanted := self._selection.license_status) and terms.status not in wanted:
            return Refusal("license_status", terms.status)
        if self._policy and decide_terms(self._policy, terms) is not Decision.ALLOWED:
            return Refusal("policy", terms)
        return None

    def _evidence(self, hit: Hit) -> Evidence:
        if not (runs := self._store.runs(hit.submission.id)):
            return Evidence()
        claims = self.claims(hit)
        return standing(shown_claim(hit, claims), claims, runs)

    def _all_claims(self, hit: Hit) -> list[RuledClaim]:
        return rule(hit.submission, self._store.submissions.claims(hit.submission.id))

    def claims(self, hit: Hit) -> list[RuledClaim]:
        """Only those in the selected ranking or GPU: a run on one GPU says nothing of another."""
        ruled = self._all_claims(hit)
        if measured := hit.measured:
            ruled = [entry for entry in ruled if is_on_device(entry.claim, measured.device)]
        if ranking := hit.ranking:
            return [
                entry for entry in ruled if cohort(ranking.board, entry.claim) == ranking.cohort
            ]
        return [entry for entry in ruled if self.wants_runner(entry.claim.gpu, entry.claim.runner)]

    def wants_device(self, device: str) -> bool:
        return self._gpu is None or is_model(self._gpu, device)

    def wants_runner(self, gpu: str | None, runner: str | None) -> bool:
        if self._gpu is None or gpu != self._gpu:
            return self._gpu is None
        return self._runner in (None, (runner_name(gpu, runner) or "").casefold())


def gaps(store: Store, selection: Selection) -> list[str]:
    """Warnings on why this selection may miss submissions, or order them wrongly."""
    found = []
    needs = (
        (selection.words, Analyzer.WORDS, WORDS_VERSION),
        (selection.techniques or selection.language, Analyzer.TECHNIQUES, techniques.RULES_VERSION),
        (selection.license_status or selection.policy, Analyzer.LICENSES, licenses.RULES_VERSION),
    )
    if any(used and store.findings.is_behind(kind, version) for used, kind, version in needs):
        found.append("Some sources are not analysed yet, and may be missed. Run `mirror analyze`.")
    if (selection.techniques or selection.language) and (
        failed := store.findings.count_failed(Analyzer.TECHNIQUES)
    ):
        found.append(
            f"The analysis failed for {failed:,} of the store's sources, which this filter may "
            "miss. A search for words still finds them."
        )
    if selection.no_cheats and (unsearched := _count_unsearched(store)):
        found.append(
            f"The sources of {unsearched:,} of the store's submissions were not searched for "
            "signs of cheating, so --no-cheats leaves them out. Run `mirror analyze`."
        )
    gpu, _ = _gpu_and_runner(store, selection.gpu)
    if gpu is not None and not find_gpu(gpu) and gpu not in (named := store.search.gpus()):
        advice = f" They are: {', '.join(map(short_name, named[:_MOST_NAMED]))}." if named else ""
        found.append(f"No claim names a GPU called {gpu!r}.{advice}")
    if store.rankings.is_stale():
        if selection.is_by_time:
            found.append(
                "An import is unfinished, so sorting by time leaves out its rows. "
                "Wait for it, or run `mirror analyze`."
            )
    elif selection.board is not None:
        boards = [totals.board for totals in store.rankings.boards()]
        if selection.board not in boards:
            near = get_close_matches(selection.board, boards)
            advice = f" The nearest: {', '.join(near)}." if near else ""
            found.append(f"No board is called {selection.board!r}.{advice}")
        elif selection.is_by_time and _has_only_cases(store.rankings.matching(selection.board)):
            found.append(
                f"{selection.board} has no ranking by score, so it cannot be sorted by time. "
                "`mirror serve` shows the ranking of each case."
            )
    return found


def _count_unsearched(store: Store) -> int:
    version = techniques.RULES_VERSION
    if store.findings.is_behind(Analyzer.TECHNIQUES, version):
        return len(store.signs.unsearched(version))
    return store.signs.count_unsearchable(version)


def _has_only_cases(rankings: Sequence[Ranking]) -> bool:
    return bool(rankings) and all(ranking.case is not None for ranking in rankings)


def _gpu_and_runner(store: Store, name: str | None) -> tuple[str | None, str | None]:
    """A model's name, such as `B200`, covers all its runners. `B200_Nebius` is that one alone."""
    if name is None:
        return None, None
    name = storable(name)
    wanted = name.casefold()
    if (gpu := find_gpu(name)) is None:
        named = store.search.gpus()
        alike = (
            model for model in named if wanted in (model.casefold(), short_name(model).casefold())
        )
        return name if name in named else next(alike, name), None
    return gpu.product, wanted if wanted in map(str.casefold, gpu.runners[1:]) else None


def _stored_forms(value: str | None) -> Sequence[int | str] | None:
    if value is None:
        return None
    is_number = value.removeprefix("-").isdecimal() and len(value) < 19
    return [int(value), value] if is_number else [storable(value)]


def _measured_beside(shown: Shown | None, runs: Sequence[Run]) -> MeasuredTime | None:
    """Our time that may be compared with the one that is shown. If none is, the newest."""
    fitting = [
        (run, time)
        for run, time in ranked_runs(runs)
        if shown is None or (shown.claim.is_score and is_on_device(shown.claim, run.device))
    ]
    return max(fitting, key=lambda pair: pair[0].started)[1] if fitting else None


def _with_measured(summary: Summary, time: MeasuredTime) -> Summary:
    return replace(
        summary,
        measured_seconds=time.seconds,
        measured_error=time.error,
        measured_device=time.device,
        measured_profile=time.profile,
        measured_rank=time.rank,
        measured_of=time.of,
        measured_tie=time.is_tied,
    )
