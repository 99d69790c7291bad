"""Which reported times may be ranked against each other."""

import hashlib
from functools import lru_cache

from mirror.kernels.problems.cases import describe_case, parse_case
from mirror.values.claims import UNKNOWN_FLEET, Claim
from mirror.values.gpus import find_gpu


def cohort(board: str, claim: Claim) -> int | None:
    """One number for a board, case, fleet and timing profile. None for a time that has no rank."""
    is_ranked = claim.seconds and claim.passed is not False and claim.mode in (None, "leaderboard")
    if not (is_ranked and claim.gpu) or claim.runner == UNKNOWN_FLEET:
        return None
    return _cohort(board, claim.case, claim.gpu, claim.runner, claim.profile)


def fleet(gpu: str, runner: str | None) -> str | None:
    """A row that names only the model is taken to be of its first fleet."""
    model = find_gpu(gpu)
    known = model.runners if model else ()
    if not runner:
        return known[0] if known else None
    return next((label for label in known if label.casefold() == runner.casefold()), runner)


@lru_cache(maxsize=4096)
def _cohort(board: str, case: str | None, gpu: str, runner: str | None, profile: str | None) -> int:
    # The seed changes the values and not the work, and only some exports give it.
    shape = case and describe_case({k: v for k, v in parse_case(case).items() if k != "seed"})
    key = repr((board, shape, gpu, (fleet(gpu, runner) or "").casefold(), profile and str(profile)))
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:7])
