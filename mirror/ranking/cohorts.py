"""Cohorts: the groups of reported times that may be ranked against each other."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

from mirror.kernels.problems.cases import describe_case, parse_case
from mirror.kernels.problems.floor import is_impossible
from mirror.values.claims import UNKNOWN_RUNNER, Claim
from mirror.values.gpus import find_gpu


def cohort(board: str, claim: Claim) -> int | None:
    """One number for a board, case, runner and timing profile. None for a time that has no rank."""
    is_ranked = claim.seconds and claim.passed is not False and claim.mode in (None, "leaderboard")
    if not (is_ranked and claim.gpu) or claim.runner == UNKNOWN_RUNNER:
        return None
    return _cohort(board, claim.case, claim.gpu, claim.runner, claim.profile)


def best_times(board: str, claims: Iterable[Claim]) -> dict[int, tuple[float, Claim]]:
    """For each cohort, the fastest of these times that is possible, which is the one that ranks."""
    best: dict[int, tuple[float, Claim]] = {}
    for claim in claims:
        key = cohort(board, claim)
        if key is None or claim.seconds is None or is_impossible(board, claim):
            continue
        if key not in best or claim.seconds < best[key][0]:
            best[key] = claim.seconds, claim
    return best


def runner_name(gpu: str, runner: str | None) -> str | None:
    """In its usual spelling. A row that names only a GPU model gets that model's first runner."""
    model = find_gpu(gpu)
    known = model.runners if model else ()
    if not runner:
        return known[0] if known else None
    return next((label for label in known if label.casefold() == runner.casefold()), runner)


@lru_cache(maxsize=4096)
def _cohort(board: str, case: str | None, gpu: str, runner: str | None, profile: str | None) -> int:
    # The seed changes the values and not the work, and only some exports give it.
    shape = case and describe_case({k: v for k, v in parse_case(case).items() if k != "seed"})
    name = (runner_name(gpu, runner) or "").casefold()
    key = repr((board, shape, gpu, name, profile and str(profile)))
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:7])
