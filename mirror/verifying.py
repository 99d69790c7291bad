"""The verify workflow: choose how to run a submission, run it, and store what happened.

The judge needs torch, so it is imported only once a run is asked for.
"""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from mirror.db.store import Store
from mirror.evidence import assess, is_on_device, submission_evidence
from mirror.identity import LOCAL, submission_id
from mirror.kernels.problems import VERSIONS, load_problem
from mirror.kernels.sandbox import SANDBOXES, Unconfined, choose_sandbox
from mirror.kernels.tasks import Checkout
from mirror.readers.code import read_source_file
from mirror.readers.directives import named_board
from mirror.reports import Verification
from mirror.values.claims import Claim
from mirror.values.errors import CannotRunError, MirrorError
from mirror.values.evidence import Evidence
from mirror.values.runs import Run
from mirror.values.submissions import Content, Submission
from mirror.values.timing import TimingProfile, timing_profile

if TYPE_CHECKING:
    from mirror.kernels.problems.problem import Problem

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
    #: A checkout of gpu-mode/reference-kernels, for the boards that we do not define.
    problems: str | os.PathLike[str] | None = None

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


class Verifier:
    """This machine, set up to run kernels. None of them can see the store in `home`."""

    def __init__(self, options: RunOptions, home: Path) -> None:
        if find_spec("torch") is None:
            raise CannotRunError(f"Running kernels needs torch and Triton. Please {INSTALL_EXTRA}.")
        self._checkout = Checkout(Path(options.problems)) if options.problems else None
        sandbox = Unconfined() if options.unsafe_no_sandbox else choose_sandbox(options.sandbox)
        from mirror.kernels.runner import set_up_runner

        self._runner = set_up_runner(
            sandbox,
            device=options.device,
            python=os.fspath(options.python) if options.python else None,
            timeout=options.timeout,
            memory=round(options.memory_gib * 2**30) if options.memory_gib else None,
            private=[home],
        )

    def verify_submission(self, store: Store, submission: Submission) -> Verification:
        from mirror.kernels.judge import run_not_made

        claims = store.submissions.claims(submission.id)
        before = submission_evidence(claims, store.runs(submission.id))
        if submission.source:
            run = self._run(submission.board, store.sources.read(submission.source.digest), claims)
        else:
            run = run_not_made(self._runner, submission.board, None, submission.why_no_source)
        store.add_run(submission.id, run)
        after = submission_evidence(claims, store.runs(submission.id))
        return _verification(submission.id, run, claims, before, after)

    def verify_source(self, board: str, source: bytes) -> Verification:
        """It has no claim, and its run is not stored."""
        run = self._run(board, source, ())
        name = submission_id(LOCAL, board, Content.of(source).digest.removeprefix("sha256:")[:12])
        return _verification(name, run, (), Evidence(), submission_evidence((), [run]))

    def _run(self, board: str, source: bytes, claims: Sequence[Claim]) -> Run:
        from mirror.kernels.judge import Job, judge, run_not_made

        device = self._runner.device
        if not device.is_amd and (obstacle := _needs_amd(source, claims)):
            return run_not_made(self._runner, board, source, obstacle)
        problem = self._problem(board)
        if isinstance(problem, str):
            return run_not_made(self._runner, board, source, problem)
        profile = _profile(board, claims, device.name) if device.is_gpu else None
        return judge(self._runner, Job(problem, source, profile))

    def _problem(self, board: str) -> Problem | str:
        """The board's definition, or why there is none."""
        from mirror.kernels.checkout import CheckoutProblem

        if problem := load_problem(board):
            return problem
        if self._checkout and (task := self._checkout.task(board)):
            return task.obstacle or CheckoutProblem(task, self._runner.device.torch)
        known = [*VERSIONS, *(self._checkout.boards if self._checkout else ())]
        if similar := get_close_matches(board, known, n=1, cutoff=0.8):
            board += f" (the nearest is {similar[0]})"
        if self._checkout:
            return f"there is no definition of the board {board}, here or in --problems"
        return (
            f"there is no definition of the board {board}: "
            "give a checkout of gpu-mode/reference-kernels as --problems"
        )


def read_kernel(path: Path, board: str | None) -> tuple[str, bytes]:
    """A kernel's board and source."""
    source = read_source_file(path)
    if not (board := board or named_board(source)):
        raise MirrorError(f"{path} has no `#!POPCORN leaderboard NAME` line, so name its board.")
    return board, source


def _verification(
    name: str, run: Run, claims: Sequence[Claim], before: Evidence, after: Evidence
) -> Verification:
    assessment = assess(run, claims)
    return Verification(
        id=name,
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
        marks=run.marks,
        clock_ratio=run.clock_ratio,
    )


def _needs_amd(source: bytes, claims: Sequence[Claim]) -> str | None:
    """A name alone proves nothing, since it may sit in a branch that is not taken here."""
    from mirror.kernels.failures import amd_only_feature

    gpus = {claim.gpu for claim in claims if claim.gpu}
    if gpus and all("AMD" in gpu for gpu in gpus) and (feature := amd_only_feature(source)):
        return f"it needs an AMD GPU: it was reported on {min(gpus)} and uses {feature}"
    return None


def _profile(board: str, claims: Sequence[Claim], device: str) -> TimingProfile:
    """Time it as its claim on this GPU was timed, since a board's method can change."""
    here = (claim for claim in claims if claim.is_score and is_on_device(claim, device))
    claimed = next((claim.profile for claim in here if claim.profile), None)
    # Where the board's method is unknown we still take a time, but it is compared with no claim.
    return claimed or timing_profile(board) or TimingProfile.EVENTS_FLUSHED
