"""A submission's times, each with its rank."""

from collections.abc import Iterator, Sequence

from mirror.db.store import Store
from mirror.kernels.problems.floor import claim_floor, is_impossible
from mirror.query.cache.rivals import Rivals
from mirror.ranking.cohorts import cohort
from mirror.ranking.rulings import RuledClaim
from mirror.results import Measurement
from mirror.values.claims import Claim
from mirror.values.gpus import find_gpu
from mirror.values.runs import Result, Run
from mirror.values.submissions import Submission
from mirror.verify.evidence import claim_evidence
from mirror.verify.measured import Setting, measured_time


def reported(
    store: Store, submission: Submission, ruled: Sequence[RuledClaim], runs: Sequence[Run]
) -> Iterator[Measurement]:
    """Scores come before cases."""
    board = submission.board
    in_order = sorted(_distinct(board, ruled), key=lambda entry: entry.claim.case is not None)
    for claim, group, ruling, caveat in in_order:
        if claim.seconds is None:
            continue
        floor, impossible = claim_floor(board, claim), is_impossible(board, claim)
        rank, of = None, None
        if group is not None and not impossible:
            rank, of = store.ranks.reported(submission.id, group, claim.seconds, floor)
        evidence = claim_evidence(claim, runs)
        yield Measurement(
            gpu=claim.gpu,
            seconds=claim.seconds,
            origin="reported",
            case=claim.case,
            runner=claim.runner,
            mode=claim.mode,
            passed=claim.passed,
            profile=claim.profile,
            samples=claim.samples,
            std=claim.std,
            best=claim.best,
            worst=claim.worst,
            floor_seconds=floor,
            impossible=impossible,
            rank=rank,
            of=of,
            evidence=evidence.level,
            disputed=evidence.disputed,
            rank_caveat=caveat,
            **ruling.fields,
        )


def measured(store: Store, submission: Submission, runs: Sequence[Run]) -> Iterator[Measurement]:
    scored = [(run, run.seconds) for run in runs if run.result is Result.RIGHT and run.seconds]
    if not scored:
        return
    with store.verdicts.snapshot():
        rivals = Rivals(store, submission)
        unranked = ((Setting.of(run), measured_time(run)) for run, _ in scored)
        times = [time and rivals.ranked(setting, time) for setting, time in unranked]
    for (run, seconds), time in zip(scored, times, strict=True):
        gpu = find_gpu(run.device)
        yield Measurement(
            gpu=gpu.product if gpu else run.device,
            seconds=seconds,
            origin="measured",
            case=None,
            runner=run.runner,
            mode=None,
            passed=True,
            profile=run.profile,
            rank=time.rank if time else None,
            of=time.of if time else None,
            judge_seconds=run.judge_seconds,
            error=time.error if time else None,
            is_tied=bool(time and time.is_tied),
        )


def _distinct(board: str, ruled: Sequence[RuledClaim]) -> list[RuledClaim]:
    """Drop the catalog's copies of a legacy run's times, which lack the run's name."""

    def key(claim: Claim) -> tuple[int | None, str]:
        return cohort(board, claim), f"{claim.seconds or 0:.9e}"

    claims = (entry.claim for entry in ruled)
    named = {key(claim) for claim in claims if claim.run and cohort(board, claim) is not None}
    return [entry for entry in ruled if entry.claim.run or key(entry.claim) not in named]
