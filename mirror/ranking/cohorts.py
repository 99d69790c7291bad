"""Cohorts: the groups of reported times that may be ranked against each other."""

import hashlib
from dataclasses import replace
from functools import lru_cache

from mirror.identity.ids import KERNELBOT
from mirror.kernels.problems.boards import timing_profile
from mirror.kernels.problems.cases import describe_case, parse_case
from mirror.values.claims import UNKNOWN_RUNNER, Claim
from mirror.values.gpus import find_gpu, product
from mirror.values.submissions import Submission

# What ROCm calls a card that is missing from its table of names.
_ANY_AMD_CARD = "AMD Radeon Graphics"
_MI300_BOARDS = ("amd-identity", "amd-fp8-mm", "amd-mixture-of-experts", "amd-mla-decode")


def cohort(board: str, claim: Claim) -> int | None:
    """One number for a board, case, runner and timing profile. None for a time that cannot rank.

    Whether it does rank also depends on the submission's other claims, which `rulings.rule` weighs.
    """
    is_ranked = claim.seconds and claim.passed is not False and claim.mode in (None, "leaderboard")
    if not (is_ranked and claim.gpu) or claim.runner == UNKNOWN_RUNNER:
        return None
    return _cohort(board, claim.case, claim.gpu, claim.runner, claim.profile)


def completed(submission: Submission, claim: Claim) -> Claim:
    """`claim` with the GPU name and the timing profile that its row would be given today.

    An earlier release knew fewer of both, and its times would otherwise be ranked apart.
    """
    if claim.profile is None and (
        profile := timing_profile(submission.board, submission.submitted)
    ):
        claim = replace(claim, profile=profile)
    name = claim.gpu
    if name == _ANY_AMD_CARD:
        has_one_runner = submission.origin == KERNELBOT and submission.board in _MI300_BOARDS
        runner = claim.runner or ("MI300" if has_one_runner else "")
        name = runner if find_gpu(runner) else name
    return claim if (known := product(name)) == claim.gpu else replace(claim, gpu=known)


def runner_name(gpu: str, runner: str | None) -> str | None:
    """In its usual spelling. A row that names only a GPU model gets that model's first runner."""
    model = find_gpu(gpu)
    known = model.runners if model else ()
    if not runner:
        return known[0] if known else None
    other = known[0] if model and find_gpu(runner) is model else runner
    return next((label for label in known if label.casefold() == runner.casefold()), other)


@lru_cache(maxsize=4096)
def _cohort(board: str, case: str | None, gpu: str, runner: str | None, profile: str | None) -> int:
    # The seed changes the values and not the work, and only some exports give it.
    shape = case and describe_case({k: v for k, v in parse_case(case).items() if k != "seed"})
    name = (runner_name(gpu, runner) or "").casefold()
    key = repr((board, shape, gpu, name, profile and str(profile)))
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:7])
