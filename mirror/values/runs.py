"""What the judge saw when it ran a kernel. A run holds facts only, and knows of no claim."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from mirror.values.timing import TimingProfile

CPU = "cpu"
NO_SANDBOX = "none"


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
    #: Seconds for each timed call, in order.
    samples: tuple[float, ...]
    #: Seconds a call by the judge's own clock, over a batch of fresh inputs.
    judge_seconds: float | None = None
    #: What the judge subtracted from each call for moving inputs and results between processes.
    handover_seconds: float | None = None


@dataclass(frozen=True)
class Run:
    result: Result
    #: A clause that says what happened, such as "the outputs of all 5 test cases were right".
    reason: str
    started: datetime
    content_digest: str | None
    board: str
    #: None where the board has no definition.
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
    #: The largest error against the float64 reference, where 1 is the edge of our bound.
    error: float | None = None
    #: Who ran it: `local` for this store's own runs.
    runner: str = "local"
