"""A board's audit: its entries in tables, each of which holds only figures that may be compared."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from mirror.db.store import Store
from mirror.kernels.problems.floor import claim_floor, is_impossible
from mirror.publish.entries import Entry
from mirror.ranking.cohorts import cohort, runner_name
from mirror.ranking.rulings import RuledClaim, overall
from mirror.results import Speedup
from mirror.values.board_verdicts import Ruling
from mirror.values.claims import Claim
from mirror.values.evidence import Assessment, Evidence, Outcome
from mirror.values.rankings import MeasuredTime
from mirror.values.references import Baseline
from mirror.values.runs import Run
from mirror.verify.evidence import (
    assess,
    claim_evidence,
    decisive_runs,
    is_on_device,
    submission_evidence,
)
from mirror.verify.measured import MeasuredRanking, Setting, ranked_runs
from mirror.verify.outcomes import outcome_run
from mirror.verify.speedups import speedups

#: An entry, with those of its claims that are selected.
Selected = tuple[Entry, Sequence[RuledClaim]]
#: Our times, by each entry's id.
_Times = dict[str, dict[Setting, MeasuredTime]]
_RANKED_MODES = (None, "leaderboard")


class Kind(Enum):
    """In the order of a page."""

    TIMES = auto()
    SPEEDUPS = auto()
    #: Times of ours that no reported one may be compared with.
    MEASURED = auto()
    #: The reported times of one case, for entries that have no score.
    CASE = auto()
    REST = auto()


@dataclass(frozen=True)
class Row:
    entry: Entry
    ruling: Ruling
    evidence: Evidence
    #: The run that gives its outcome, and what that run found. Both are None if it was not re-run.
    run: Run | None
    assessment: Assessment | None
    claim: Claim | None = None
    #: The reported time's place. None if its board leaves it out, or it is impossible.
    rank: int | None = None
    of: int | None = None
    is_tied: bool = False
    rank_caveat: str | None = None
    measured: MeasuredTime | None = None
    speedup: Speedup | None = None

    @property
    def outcome(self) -> Outcome | None:
        return self.assessment.outcome if self.assessment else None

    @property
    def was_run(self) -> bool:
        return self.outcome not in (None, Outcome.NOT_RUN)

    @property
    def is_impossible(self) -> bool:
        return self.claim is not None and is_impossible(self.entry.submission.board, self.claim)


@dataclass(frozen=True)
class Table:
    kind: Kind
    rows: Sequence[Row] = field(repr=False)
    #: Where and how all its reported figures were taken.
    gpu: str | None = None
    runner: str | None = None
    profile: str | None = None
    case: str | None = None
    #: Set if all its speed-ups are over this.
    baseline: str | None = None
    #: The same for all our times.
    setting: Setting | None = None


class Auditor:
    """For one board."""

    def __init__(self, store: Store, board: str, wants_device: Callable[[str], bool]) -> None:
        self._store, self._board, self._wants_device = store, board, wants_device
        self._ranking = MeasuredRanking(store, board)

    def tables(self, selected: Sequence[Selected]) -> list[Table]:
        """Each entry is in at least one."""
        times = {entry.submission.id: dict(self._our_times(entry)) for entry, _ in selected}
        tables = [self._beside_ours(table, times) for table in self._reported(selected)]
        tables += _speedup_tables(selected)
        tables += self._measured_only(selected, times, tables)
        listed = {row.entry.submission.id for table in tables for row in table.rows}
        if rest := [overall_row(*one) for one in selected if one[0].submission.id not in listed]:
            tables.append(Table(Kind.REST, rest))
        return sorted(tables, key=_precedence)

    def _our_times(self, entry: Entry) -> Iterator[tuple[Setting, MeasuredTime]]:
        for run, time in ranked_runs(entry.runs):
            setting = Setting.of(run)
            yield setting, self._ranking.ranked(entry.submission.id, setting, time)

    def _reported(self, selected: Iterable[Selected]) -> Iterator[Table]:
        groups: dict[Hashable, list[Row]] = defaultdict(list)
        for entry, ruled in selected:
            for key, best in self._best_times(ruled).items():
                groups[key].append(self._ranked_row(entry, best))
        for rows in groups.values():
            claim = rows[0].claim
            assert claim
            rows.sort(key=lambda row: (_seconds(row.claim), row.rank is None))
            runner = runner_name(claim.gpu or "", claim.runner)
            kind = Kind.CASE if claim.case else Kind.TIMES
            yield Table(kind, rows, claim.gpu, runner, claim.profile, claim.case)

    def _best_times(self, ruled: Sequence[RuledClaim]) -> dict[Hashable, RuledClaim]:
        """For each ranking, the time that ranks. If none does, the fastest of those left out."""
        timed = [one for one in ruled if one.claim.seconds and one.claim.mode in _RANKED_MODES]
        timed = [one for one in timed if one.claim.case is None] or timed

        def precedence(one: RuledClaim) -> tuple[bool, float]:
            is_left_out = one.cohort is None or is_impossible(self._board, one.claim)
            return is_left_out, _seconds(one.claim)

        worst_first = sorted(timed, key=precedence, reverse=True)
        return {self._ranking_of(one.claim): one for one in worst_first}

    def _ranking_of(self, claim: Claim) -> Hashable:
        """The one that it is in, or would be in if its run had passed."""
        key = cohort(self._board, replace(claim, passed=None))
        return (claim.gpu, claim.runner, claim.profile, claim.case) if key is None else key

    def _ranked_row(self, entry: Entry, ruled: RuledClaim) -> Row:
        row, claim, ranks = _claim_row(entry, ruled), ruled.claim, self._store.ranks
        if ruled.cohort is None or row.is_impossible:
            return row
        place = ruled.cohort, _seconds(claim), claim_floor(self._board, claim)
        rank, of = ranks.reported(entry.submission.id, *place)
        return replace(row, rank=rank, of=of, is_tied=ranks.is_tied(*place))

    def _beside_ours(self, table: Table, times: _Times) -> Table:
        """Several devices may count as the table's GPU. It takes the one with the most times."""
        if table.kind is not Kind.TIMES:
            return table
        settings = Counter(
            setting
            for row in table.rows
            for setting in times[row.entry.submission.id]
            if row.claim and is_on_device(row.claim, setting.device)
            if setting.profile == table.profile
        )
        if not settings:
            return table
        [(setting, _)] = settings.most_common(1)
        rows = [
            replace(row, measured=times[row.entry.submission.id].get(setting)) for row in table.rows
        ]
        return replace(table, rows=rows, setting=setting)

    def _measured_only(
        self, selected: Iterable[Selected], times: _Times, tables: Iterable[Table]
    ) -> list[Table]:
        shown = {(row.entry.submission.id, table.setting) for table in tables for row in table.rows}
        groups: dict[Setting, list[Row]] = defaultdict(list)
        for entry, ruled in selected:
            for setting, time in times[entry.submission.id].items():
                is_new = (entry.submission.id, setting) not in shown
                if is_new and self._wants_device(setting.device):
                    groups[setting].append(replace(overall_row(entry, ruled), measured=time))
        return [
            Table(Kind.MEASURED, sorted(rows, key=lambda row: _seconds(row.measured)), setting=key)
            for key, rows in groups.items()
        ]


def by_entry(tables: Iterable[Table]) -> dict[str, list[Table]]:
    """For each entry's id, the tables that it is in, with only its own rows."""
    found = defaultdict(list)
    for table in tables:
        own = defaultdict(list)
        for row in table.rows:
            own[row.entry.submission.id].append(row)
        for name, rows in own.items():
            found[name].append(replace(table, rows=rows))
    return found


def across_problems(tables: Iterable[Table]) -> list[Table]:
    """Many boards' speed-ups, in a table for each GPU and baseline."""
    groups: dict[tuple[str | None, ...], list[Row]] = defaultdict(list)
    for table in tables:
        for row in table.rows:
            assert row.claim
            groups[table.gpu, table.profile, row.claim.baseline].append(row)
    merged = (
        replace(_speedup_table(gpu, profile, rows), baseline=baseline)
        for (gpu, profile, baseline), rows in groups.items()
    )
    return sorted(merged, key=_precedence)


def _speedup_tables(selected: Iterable[Selected]) -> list[Table]:
    groups: dict[tuple[str | None, str | None], list[Row]] = defaultdict(list)
    for entry, ruled in selected:
        for one in ruled:
            if (claim := one.claim).speedup and claim.case is None:
                row = replace(_claim_row(entry, one), speedup=_our_speedup(entry, claim))
                groups[claim.gpu, claim.profile].append(row)
    return [_speedup_table(*key, rows) for key, rows in groups.items()]


def _speedup_table(gpu: str | None, profile: str | None, rows: Iterable[Row]) -> Table:
    largest_first = sorted(rows, key=lambda row: -((row.claim and row.claim.speedup) or 0))
    return Table(Kind.SPEEDUPS, largest_first, gpu, profile=profile)


def _our_speedup(entry: Entry, claim: Claim) -> Speedup | None:
    """From the newest run on the claim's GPU, if that was timed as the claim was."""
    runs = [run for run in decisive_runs(entry.runs) if is_on_device(claim, run.device)]
    if not runs or claim.profile not in (None, runs[-1].profile):
        return None
    return next((one for one in speedups(runs[-1]) if one.baseline == claim.baseline), None)


def _claim_row(entry: Entry, ruled: RuledClaim) -> Row:
    """A run on one GPU says nothing of a claim on another, so each claim is judged alone."""
    claim = ruled.claim
    evidence, run = claim_evidence(claim, entry.runs), outcome_run([claim], entry.runs)
    found = assess(run, [claim]) if run else None
    return Row(entry, ruled.ruling, evidence, run, found, claim, rank_caveat=ruled.caveat)


def overall_row(entry: Entry, ruled: Sequence[RuledClaim]) -> Row:
    """For the entry as a whole, with no figure."""
    claims = [one.claim for one in ruled]
    run = outcome_run(claims, entry.runs)
    found = assess(run, claims) if run else None
    return Row(entry, overall(ruled), submission_evidence(claims, entry.runs), run, found)


def _seconds(figure: Claim | MeasuredTime | None) -> float:
    return (figure and figure.seconds) or 0


def _precedence(table: Table) -> tuple[object, ...]:
    """The tables that set our figures beside reported ones lead."""
    compared = sum(bool(row.claim and (row.measured or row.speedup)) for row in table.rows)
    name = table.gpu, table.runner, table.profile, table.case, table.baseline, table.setting
    is_plainest = table.baseline == Baseline.EAGER
    return -compared, table.kind.value, not is_plainest, -len(table.rows), repr(name)
