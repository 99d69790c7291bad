"""The verify workflow: choose how to run a submission, run it, and store what happened.

The judge needs torch, so it is imported only once a run is asked for.
"""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from mirror.db.store import Store
from mirror.evidence import assess, is_on_device, submission_evidence
from mirror.kernels.problems import VERSIONS, load_problem
from mirror.kernels.sandbox import SANDBOXES, Unconfined, choose_sandbox
from mirror.reports import Verification
from mirror.values.claims import Claim
from mirror.values.errors import CannotRunError, MirrorError
from mirror.values.runs import Run
from mirror.values.submissions import Submission
from mirror.values.timing import TimingProfile, timing_profile

if TYPE_CHECKING:
    from mirror.kernels.runner import Runner

DEVICES = ("cpu", "gpu")
INSTALL_EXTRA = "install the `verify` extra: run `pip install '.[verify]'` in mirror's checkout"
_LONGEST_TIMEOUT = 7 * 24 * 3600


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How to run kernels. What is left as None suits the machine and the board."""

    device: str | None = None
    sandbox: str | None = None
    unsafe_no_sandbox: bool = False
    #: The interpreter that runs the kernel. It needs torch, but not mirror.
    python: str | os.PathLike[str] | None = None
    #: Seconds for the tests, and as many again for the ranked cases.
    timeout: float | None = None
    memory_gib: float | None = None

    def __post_init__(self) -> None:
        for name, choices in (("device", DEVICES), ("sandbox", tuple(SANDBOXES))):
            if (value := getattr(self, name)) not in (None, *choices):
                raise MirrorError(f"The {name} must be {' or '.join(choices)}, not {value!r}.")
        if self.sandbox and self.unsafe_no_sandbox:
            raise MirrorError("Name a sandbox or do without one, but not both.")
        if self.timeout is not None and not 0 < self.timeout <= _LONGEST_TIMEOUT:
            raise MirrorError("The timeout must be over 0 seconds, and no more than a week.")
        if self.memory_gib is not None and not 0 < self.memory_gib < math.inf:
            raise MirrorError("The memory limit must be a positive number of GiB.")


def open_runner(options: RunOptions, home: Path) -> Runner:
    if find_spec("torch") is None:
        raise CannotRunError(f"Re-running kernels needs torch and Triton. Please {INSTALL_EXTRA}.")
    sandbox = Unconfined() if options.unsafe_no_sandbox else choose_sandbox(options.sandbox)
    from mirror.kernels.runner import set_up_runner

    return set_up_runner(
        sandbox,
        device=options.device,
        python=os.fspath(options.python) if options.python else None,
        timeout=options.timeout,
        memory=round(options.memory_gib * 2**30) if options.memory_gib else None,
        private=[home],
    )


def verify_submission(store: Store, runner: Runner, submission: Submission) -> Verification:
    claims = store.submissions.claims(submission.id)
    before = submission_evidence(claims, store.runs(submission.id))
    source = store.sources.read(submission.source.digest) if submission.source else None
    run = _run(runner, submission.board, source, claims)
    store.add_run(submission.id, run)
    assessment = assess(run, claims)
    after = submission_evidence(claims, store.runs(submission.id))
    return Verification(
        id=submission.id,
        outcome=assessment.outcome,
        reason=assessment.reason,
        caveats=assessment.caveats,
        previous_evidence=before.level,
        evidence=after.level,
        disputed=after.disputed,
        device=run.device,
        seconds=run.seconds,
        reported_seconds=assessment.reported_seconds,
        sandbox=run.sandbox,
    )


def _run(runner: Runner, board: str, source: bytes | None, claims: Sequence[Claim]) -> Run:
    from mirror.kernels.judge import Job, judge, run_not_made

    if source is None:
        return run_not_made(runner, board, None, "no source is mirrored for it")
    problem = load_problem(board)
    obstacles = [] if runner.device.is_amd else _needs_amd(source, claims)
    if problem is None:
        known = ", ".join(VERSIONS)
        obstacles.append(f"there is no definition of the board {board} (only of {known})")
    if obstacles or problem is None:
        return run_not_made(runner, board, source, ", and ".join(obstacles))
    profile = _profile(board, claims, runner.device.name) if runner.device.is_gpu else None
    return judge(runner, Job(board, problem, source, profile))


def _needs_amd(source: bytes, claims: Sequence[Claim]) -> list[str]:
    """A name alone proves nothing, since it may sit in a branch that is not taken here."""
    from mirror.kernels.failures import amd_only_feature

    gpus = {claim.gpu for claim in claims if claim.gpu}
    if gpus and all("AMD" in gpu for gpu in gpus) and (feature := amd_only_feature(source)):
        return [f"it needs an AMD GPU: it was reported on {min(gpus)} and uses {feature}"]
    return []


def _profile(board: str, claims: Sequence[Claim], device: str) -> TimingProfile | None:
    """Time it as its claim on this GPU was timed, since a board's method can change."""
    here = (claim for claim in claims if claim.is_score and is_on_device(claim, device))
    return next((claim.profile for claim in here if claim.profile), timing_profile(board))
