"""Which of a submission's times rank, by the rule of KernelBot's own leaderboard.

KernelBot runs a ranked submission twice on each runner, once on a secret seed. It ranks the public
run's score, unless a run on that runner did not pass or the submission is marked `hacked`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mirror.identity.ids import KERNELBOT
from mirror.kernels.problems.floor import is_impossible
from mirror.ranking.cohorts import cohort, runner_name
from mirror.values.board_verdicts import BoardVerdict, Ruling, verdict_of
from mirror.values.claims import UNKNOWN_RUNNER, Claim
from mirror.values.gpus import GPUS, find_gpu
from mirror.values.submissions import Submission

_UNTOLD = "KernelBot's legacy export does not say which run is public and which is secret"
SLOWER_RANKS = f"{_UNTOLD}, so the slower of the two is ranked."
ONLY_ONE_RUN = f"{_UNTOLD}, so a time with only one of the two may be the secret run's."
NOT_PUBLIC = "Another row gives the public run's time, and only that is ranked."

_BOTH_PASSED = Ruling(
    BoardVerdict.ACCEPTED,
    reason="Its public and its secret run both passed. Legacy rows have no status, so they would "
    "not show if it was marked later.",
)
_ONE_OF_TWO = Ruling(
    reason="Only one of its two ranked runs is stored, and KernelBot hides it if the other failed. "
    "Import the dataset's submissions.parquet, which has every run."
)
_BROKE_OFF = Ruling(
    BoardVerdict.UNFINISHED,
    reason="Its public and its secret run both began, but only one is known to have passed, and "
    "KernelBot needs both. Import the dataset's submissions.parquet, which has every run.",
)
_NO_STATUS = Ruling(
    reason="Its status is not stored: a catalog gives none, and earlier releases of mirror kept "
    "none. Import the dataset's rows, again if need be."
)
_RANKED_MODES = (None, "leaderboard")
# A legacy row names the card and not the runner, which may have any model of one architecture.
_FIRST_OF_ARCHITECTURE = {gpu.architecture: gpu.product for gpu in reversed(GPUS)}

#: A GPU model and a runner's name. None stands for all of a submission's runners.
_Runner = tuple[str, str] | None


class RuledClaim(NamedTuple):
    claim: Claim
    #: The ranking that its time is in, unless that is impossible.
    cohort: int | None
    ruling: Ruling
    #: Set where the public run could not be told from the secret one.
    caveat: str | None = None


def rule(submission: Submission, claims: Sequence[Claim]) -> list[RuledClaim]:
    """One for each claim, in their order, on which no result depends. Pass all the claims."""
    runners = [_runner(submission, claim) for claim in claims]
    runs = [pair for pair in zip(runners, claims, strict=True) if pair[1].case is None]
    rulings = {
        runner: _ruling(submission, [run for at, run in runs if at in (None, runner)])
        for runner in set(runners)
    }
    if marked := _with_status(claims, BoardVerdict.DISQUALIFIED):
        reason = f"Its board gave it the status {marked!r}, which takes it out of every ranking."
        rulings = dict.fromkeys(rulings, Ruling(BoardVerdict.DISQUALIFIED, marked, reason))
    failed = {_result(claim) for claim in claims if claim.passed is False}
    ruled = []
    for runner, claim in zip(runners, claims, strict=True):
        ruling = rulings[runner]
        if failed and not ruling.leaves_out and _result(claim) in failed:
            ruling = Ruling(BoardVerdict.FAILED, reason="A row says that this run failed.")
        key = None if ruling.leaves_out else cohort(submission.board, claim)
        ruled.append(RuledClaim(claim, key, ruling))
    for rivals in _legacy_rivals(submission, runners, ruled):
        chosen = _public(submission, [ruled[index] for index in rivals])
        for index, entry in zip(rivals, chosen, strict=True):
            ruled[index] = entry
    return ruled


def overall(ruled: Sequence[RuledClaim]) -> Ruling:
    """That of the times that rank, if any do: a failure on one runner leaves the others alone."""
    deciding = [entry for entry in ruled if entry.cohort is not None] or ruled
    order = [None, *BoardVerdict]
    return max(
        (entry.ruling for entry in deciding),
        key=lambda ruling: (order.index(ruling.verdict), ruling.reason or ""),
        default=Ruling(),
    )


def best_times(board: str, ruled: Iterable[RuledClaim]) -> dict[int, tuple[float, RuledClaim]]:
    """For each cohort, the fastest of these times that is possible, which is the one that ranks."""
    best: dict[int, tuple[float, RuledClaim]] = {}
    for entry in ruled:
        key, seconds = entry.cohort, entry.claim.seconds
        if key is None or seconds is None or is_impossible(board, entry.claim):
            continue
        if key not in best or seconds < best[key][0]:
            best[key] = seconds, entry
    return best


def _ruling(submission: Submission, runs: Sequence[Claim]) -> Ruling:
    """For one runner, from its runs and those that name no GPU."""
    if status := _with_status(runs, BoardVerdict.FAILED):
        reason = f"Its board gave it the status {status!r}"
        if submission.origin == KERNELBOT and not any(run.gpu for run in runs):
            reason += ", as KernelBot also does to one that was only tested or benchmarked"
        return Ruling(BoardVerdict.FAILED, status, f"{reason}.")
    # A profile checks nothing, and is no part of a ranked submission.
    checked = [run for run in runs if not (run.mode or "").startswith("profile")]
    if any(run.passed is False for run in checked):
        reason = "One of its reported runs failed"
        if any(_is_legacy(submission, run) and run.is_score for run in checked):
            reason += ". Whether that was the public or the secret one, KernelBot hides it"
        return Ruling(BoardVerdict.FAILED, reason=f"{reason}.")
    if status := _with_status(runs, BoardVerdict.ACCEPTED):
        return Ruling(BoardVerdict.ACCEPTED, status, f"Its board gave it the status {status!r}.")
    if status := _with_status(runs, BoardVerdict.UNFINISHED):
        reason = f"Its board gave it the status {status!r}, which does not say that it succeeded."
        return Ruling(BoardVerdict.UNFINISHED, status, reason)
    if not any(run.is_score for run in runs):
        return Ruling()
    if legacy := [run for run in checked if _is_legacy(submission, run)]:
        return _legacy_ruling(legacy)
    return _NO_STATUS if submission.origin == KERNELBOT else Ruling()


def _legacy_ruling(runs: Sequence[Claim]) -> Ruling:
    """None of `runs` failed, but most of the legacy files leave failed runs out."""
    if _count_runs([run for run in runs if run.mode in _RANKED_MODES and run.passed]) > 1:
        return _BOTH_PASSED
    earlier = {(run.mode, run.run) for run in runs if run.mode not in _RANKED_MODES and run.run}
    began = max(Counter(mode for mode, _ in earlier).values(), default=0)
    return _BROKE_OFF if began > 1 else _ONE_OF_TWO


def _legacy_rivals(
    submission: Submission, runners: Sequence[_Runner], ruled: Sequence[RuledClaim]
) -> Iterator[list[int]]:
    """The indexes of the times for one runner and case, where any may be a secret run's."""
    if not any(_is_legacy(submission, entry.claim) for entry in ruled):
        return
    rivals = defaultdict(list)
    for index, (runner, (claim, key, *_)) in enumerate(zip(runners, ruled, strict=True)):
        if runner and key is not None:
            if claim.gpu != runner[0]:
                key = cohort(submission.board, replace(claim, gpu=runner[0]))
            rivals[key].append(index)
    for indexes in rivals.values():
        if any(_is_legacy(submission, ruled[index].claim) for index in indexes):
            yield indexes


def _public(submission: Submission, rivals: Sequence[RuledClaim]) -> Iterator[RuledClaim]:
    """Only the public run's time keeps its cohort. A flat row gives it, or else the slowest."""
    claims = [entry.claim for entry in rivals]
    flat = [claim for claim in claims if claim.status and not _is_legacy(submission, claim)]
    public = max(claim.seconds or 0 for claim in flat or claims)
    caveat = SLOWER_RANKS if _count_runs(claims) > 1 else ONLY_ONE_RUN
    for entry in rivals:
        is_public = math.isclose(entry.claim.seconds or 0, public, rel_tol=1e-9)
        if flat:
            yield entry if is_public else entry._replace(cohort=None, caveat=NOT_PUBLIC)
        else:
            yield entry._replace(cohort=entry.cohort if is_public else None, caveat=caveat)


def _count_runs(claims: Sequence[Claim]) -> int:
    """A catalog's copy of a run has its time, but not its id."""
    ids, times = {claim.run for claim in claims}, set(map(_time, claims))
    return max(len(ids - {None}), len(times - {None}))


def _runner(submission: Submission, claim: Claim) -> _Runner:
    if (name := claim.gpu) is None:
        return None
    if not claim.runner and _is_legacy(submission, claim) and (gpu := find_gpu(name)):
        name = _FIRST_OF_ARCHITECTURE[gpu.architecture]
    runner = runner_name(name, None if claim.runner == UNKNOWN_RUNNER else claim.runner)
    return name, (runner or "").casefold()


def _is_legacy(submission: Submission, claim: Claim) -> bool:
    """Only legacy rows name a run. Those, and a catalog's copies of them, also name their torch."""
    return claim.run is not None or (claim.torch is not None and submission.origin == KERNELBOT)


def _with_status(claims: Iterable[Claim], verdict: BoardVerdict) -> str | None:
    statuses = (claim.status for claim in claims if claim.status)
    return max((word for word in statuses if verdict_of(word) is verdict), default=None)


def _result(claim: Claim) -> tuple[str | None, ...]:
    """What two rows have in common if they tell of the same result."""
    return claim.gpu, claim.runner, claim.mode, claim.case, claim.run or _time(claim)


def _time(claim: Claim) -> str | None:
    return None if claim.seconds is None else f"{claim.seconds:.9e}"
