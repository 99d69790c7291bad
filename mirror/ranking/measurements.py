"""A submission's times, each with its rank."""

from collections.abc import Iterator, Sequence

from mirror.db.store import Store
from mirror.kernels.problems.floor import claim_floor, is_impossible
from mirror.ranking.cohorts import cohort
from mirror.results import Measurement
from mirror.values.claims import Claim
from mirror.values.gpus import find_gpu
from mirror.values.runs import NO_SANDBOX, Result, Run
from mirror.values.submissions import Submission


def reported(
    store: Store, submission: Submission, claims: Sequence[Claim]
) -> Iterator[Measurement]:
    """Scores come before cases."""
    board = submission.board
    for claim in sorted(_distinct(board, claims), key=lambda claim: claim.case is not None):
        if claim.seconds is None:
            continue
        floor, impossible = claim_floor(board, claim), is_impossible(board, claim)
        rank, of = None, None
        if (group := cohort(board, claim)) is not None and not impossible:
            rank, of = store.ranks.reported(submission.id, group, claim.seconds, floor)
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
        )


def measured(store: Store, submission: Submission, runs: Sequence[Run]) -> Iterator[Measurement]:
    for run in runs:
        if run.result is Result.RIGHT and run.seconds is not None:
            gpu, rank, of = find_gpu(run.device), None, None
            if run.sandbox != NO_SANDBOX:
                rank, of = store.ranks.measured(submission.id, run, run.seconds)
            yield Measurement(
                gpu=gpu.product if gpu else run.device,
                seconds=run.seconds,
                origin="measured",
                case=None,
                runner=run.runner,
                mode=None,
                passed=True,
                profile=run.profile,
                rank=rank,
                of=of,
            )


def _distinct(board: str, claims: Sequence[Claim]) -> list[Claim]:
    """Drop the catalog's copies of a legacy run's times, which lack the run's name."""

    def key(claim: Claim) -> tuple[int | None, str]:
        return cohort(board, claim), f"{claim.seconds or 0:.9e}"

    named = {key(claim) for claim in claims if claim.run and cohort(board, claim) is not None}
    return [claim for claim in claims if claim.run or key(claim) not in named]
