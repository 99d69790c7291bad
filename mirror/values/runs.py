"""What the judge saw when it ran a kernel. A run holds facts only, and knows of no claim."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum

from mirror.values.submissions import Content
from mirror.values.timing import TimingProfile

CPU = "cpu"
NO_SANDBOX = "none"
LOCAL_RUNNER = "local"


class Result(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    SUSPECT = "suspect"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    NOT_RUN = "not-run"


@dataclass(frozen=True)
class CaseTiming:
    case: str
    #: The mean of the samples, less the stalls.
    seconds: float
    #: Seconds for each timed call, in order.
    samples: tuple[float, ...]
    #: The places in `samples` of calls that the host was late to launch.
    stalls: tuple[int, ...] = ()
    #: The least time that the GPU's memory allows.
    floor_seconds: float = 0
    #: Seconds a call by the judge's own clock, over a batch of fresh inputs.
    judge_seconds: float | None = None
    #: What the judge subtracted from each call for moving inputs and results between processes.
    handover_seconds: float | None = None
    #: The problem's baseline, timed in the same process and the same way.
    baseline_seconds: float | None = None


@dataclass(frozen=True)
class Marks:
    """Whether every answer passed each check. None means that the check was not applied."""

    board_rule: bool | None = None
    strict: bool | None = None
    held_out: bool | None = None
    #: The largest difference from the float64 answer.
    largest_error: float | None = None
    #: The largest error where 1 is the edge of our stricter check.
    share_of_bound: float | None = None


@dataclass(frozen=True)
class Run:
    result: Result
    #: A clause that says what happened, such as "the outputs of all 5 test cases were right".
    reason: str
    started: datetime
    content_digest: str | None
    board: str
    #: None where no definition was used.
    problem_version: str | None
    #: The driver's name for the GPU, or `cpu`.
    device: str
    #: `bubblewrap`, `landlock`, or `none` after `--unsafe-no-sandbox`.
    sandbox: str
    #: Versions of Python, torch, Triton, the driver and the like, by name.
    versions: Mapping[str, str]
    caveats: tuple[str, ...] = ()
    profile: TimingProfile | None = None
    #: The score by the board's ranking rule. None unless the kernel was right on a GPU.
    seconds: float | None = None
    timings: tuple[CaseTiming, ...] = ()
    #: Whether the judge's own clock bore out the samples of every case.
    confirmed: bool = False
    #: Whether another process was on the GPU, which can only have added time.
    shared_gpu: bool = False
    marks: Marks = Marks()
    #: The benchmark report whose shapes were timed in place of the ranked cases. It has no score.
    report: str | None = None
    #: Who ran it: `local` for this store's own runs, or the id of the key that signed its receipt.
    runner: str = LOCAL_RUNNER
    #: The trusted key that it counts as, which the store sets on each read. All of the store's own
    #: runs have the same, or None if it has no key.
    key: str | None = None

    @classmethod
    def not_made(
        cls, board: str, source: bytes | None, reason: str, device: str, sandbox: str = NO_SANDBOX
    ) -> "Run":
        return cls(
            result=Result.NOT_RUN,
            reason=reason,
            started=datetime.now(UTC),
            content_digest=None if source is None else Content.of(source).digest,
            board=board,
            problem_version=None,
            device=device,
            sandbox=sandbox,
            versions={},
        )

    @property
    def facts(self) -> "Run":
        """The run, whoever vouches for it."""
        return replace(self, runner=LOCAL_RUNNER, key=None)

    @property
    def clock_ratio(self) -> float | None:
        """How tight the judge's bound was: its reading over the figure, in the loosest case."""
        timed = [timing for timing in self.timings if timing.judge_seconds is not None]
        return max(((case.judge_seconds or 0) / case.seconds for case in timed), default=None)
