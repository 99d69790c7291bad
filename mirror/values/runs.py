"""What the judge saw when it ran a kernel. A run holds facts only, and knows of no claim."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum

from mirror.values.submissions import Content
from mirror.values.timing import TimingProfile, error_of_mean

CPU = "cpu"
NO_SANDBOX = "none"
LOCAL_RUNNER = "local"
#: The key of a checkout's commit in `versions`, and its ending if the board's files were edited.
CHECKOUT, MODIFIED = "reference-kernels", "-modified"
#: The fields of a run that are neither stored nor signed.
TRANSIENT_FIELDS = ("mismatch", "output")
#: In a caveat, each says why the claim may be for other work than was timed. Stored runs have them.
FALLBACK = "what ran may be a fallback"
OWN_TIMING = "it may have picked a slower path by a timing of its own"
TRAINING_MODE = "the claim may have been timed in training mode"
OTHER_WORK = (FALLBACK, OWN_TIMING, TRAINING_MODE)
#: Of a call's device time.
TRIVIAL_SHARE = 0.05


class Result(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    SUSPECT = "suspect"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    NOT_RUN = "not-run"


@dataclass(frozen=True)
class BaselineTiming:
    """A problem's own code on one case, timed as the solution is, in another sandbox."""

    #: A `Baseline`.
    name: str
    #: What a speed-up is over: the longer of `figure` and the judge's median reading.
    seconds: float
    #: The mean by the events in its process, as its corpus takes it.
    figure: float
    #: Two standard errors of that mean, as a share of it.
    error: float = 0
    #: As in `CaseTiming`.
    launch_seconds: float = 0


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
    #: The mean time of a call by the judge's own clock.
    judge_seconds: float | None = None
    #: What the judge subtracted from each call for handing the GPU to the kernel and back.
    handover_seconds: float | None = None
    #: The problem's baseline, timed in the same process and the same way.
    baseline_seconds: float | None = None
    #: The judge's reading of each call. Empty if an older judge timed the calls as one batch.
    judge_samples: tuple[float, ...] = ()
    #: False if the judge's readings include work of its own, and so are only an upper bound.
    judge_is_tight: bool = False
    #: For a problem that came as a `Reference`. The first is the one that the order named first.
    baselines: tuple[BaselineTiming, ...] = ()
    #: The median time that the host spent in a call, by the kernel's process. 0 if unknown.
    launch_seconds: float = 0

    @property
    def counted_samples(self) -> list[float]:
        return [sample for place, sample in enumerate(self.samples) if place not in self.stalls]


@dataclass(frozen=True)
class Mismatch:
    """The first wrong element of a wrong answer. A number that JSON lacks is text, as `nan`."""

    case: str
    index: tuple[int, ...]
    expected: float | str
    actual: float | str
    #: How many elements were wrong.
    count: int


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
class Work:
    """What one warm call launched. The kernel's process counts it, and so could forge it."""

    #: Launches of kernels that the solution defines.
    own_launches: int
    #: Launches of libraries' kernels. Where there is no device time, calls of torch's operators.
    library_launches: int
    #: The own kernels' part of the call's device time, from 0 to 1. None without a GPU's profiler.
    own_share: float | None = None

    @property
    def is_own(self) -> bool:
        """Whether its own kernels ran, and took more than a trivial share of the time."""
        return self.own_launches > 0 and (self.own_share is None or self.own_share >= TRIVIAL_SHARE)

    def __str__(self) -> str:
        launches = "launch" if self.own_launches == 1 else "launches"
        counts = f"{self.own_launches:,} {launches} of its own kernels"
        if self.own_share is not None:
            counts += f" ({self.own_share:.1%} of the device time)"
        return f"{counts} and {self.library_launches:,} of libraries"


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
    #: Whether the judge's own clock read no more than the `clock_limit` of every case.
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
    #: None unless the kernel was right and its launches could be counted.
    work: Work | None = None
    #: These two help to mend a kernel. They are never stored or signed, since `output` can quote
    #: the source, which a takedown has to remove.
    mismatch: Mismatch | None = field(default=None, compare=False)
    #: The end of what the kernel printed.
    output: str = field(default="", compare=False)
    #: What else would pass the problem's own rule, as a clause, if that shows little.
    degenerate: str | None = None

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
    def judge_seconds(self) -> float | None:
        """The score by the judge's own clock, which the kernel's process cannot forge."""
        return self._judge_score(with_error=False)

    @property
    def judge_bound(self) -> float | None:
        """That score plus its error: the time that this run confirms."""
        return self._judge_score(with_error=True)

    def _judge_score(self, *, with_error: bool) -> float | None:
        readings = [
            timing.judge_seconds + with_error * error_of_mean(timing.judge_samples)
            for timing in self.timings
            if timing.judge_seconds
        ]
        if self.seconds is None or not readings or len(readings) < len(self.timings):
            return None
        # A run does not name its board's ranking rule. If both rules fit, take the larger score.
        if math.isclose(self.seconds, statistics.fmean(case.seconds for case in self.timings)):
            return statistics.fmean(readings)
        return statistics.geometric_mean(readings)

    @property
    def clock_ratio(self) -> float | None:
        """How tight the judge's bound was: its reading over the figure, in the loosest case."""
        timed = [timing for timing in self.timings if timing.judge_seconds is not None]
        return max(((case.judge_seconds or 0) / case.seconds for case in timed), default=None)
