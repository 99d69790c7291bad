"""What running kernels returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from mirror.values.evidence import Evidence, Level, Outcome
from mirror.values.receipts import Voucher
from mirror.values.runs import CaseTiming, Marks, Mismatch, Work
from mirror.values.timing import TimingProfile


@dataclass(frozen=True)
class Speedup:
    """A baseline's time over the solution's. Both are held to the judge's own clock."""

    baseline: str
    #: The geometric means over the cases.
    baseline_seconds: float
    ratio: float
    #: The share by which `ratio` may be off, through noise or what that clock adds.
    error: float


@dataclass(frozen=True)
class RunReport:
    """One re-run, compared with the submission's claims."""

    started: datetime
    outcome: Outcome
    reason: str
    caveats: tuple[str, ...]
    device: str
    seconds: float | None
    reported_seconds: float | None
    sandbox: str
    problem_version: str | None
    profile: TimingProfile | None
    versions: Mapping[str, str]
    runner: str
    marks: Marks
    clock_ratio: float | None
    timings: tuple[CaseTiming, ...]
    #: False under another version of the problem than this store's. It then affects no level.
    is_current: bool
    #: The evidence that this run gives the submission. None unless it is a deciding run.
    gives: Evidence | None
    #: This store, or each key that signed it. It counts if any of them is trusted.
    vouchers: tuple[Voucher, ...] = ()
    #: The benchmark report whose shapes were timed in place of the ranked cases.
    report: str | None = None
    #: The score by the judge's own clock. `seconds` was taken in the kernel's process.
    judge_seconds: float | None = None
    work: Work | None = None
    #: These three are as in `Verification`.
    degenerate: str | None = None
    speedups: tuple[Speedup, ...] = ()
    reported_speedup: float | None = None


@dataclass(frozen=True)
class CaseResult:
    case: str
    seconds: float
    baseline_seconds: float | None
    #: The baseline's time divided by the kernel's, as measured and as a report gives it.
    ratio: float | None
    reported_ratio: float | None = None
    #: The case's time by the judge's own clock.
    judge_seconds: float | None = None


@dataclass(frozen=True)
class Verification:
    """What one re-run found, and where the submission stands after it."""

    id: str
    outcome: Outcome
    #: One sentence on why the level rose or did not.
    reason: str
    caveats: tuple[str, ...]
    previous_evidence: Level
    evidence: Level
    disputed: bool
    device: str
    #: The score by the board's rule. None unless the kernel was right on a GPU.
    seconds: float | None
    #: The claimed time for this device, if there is one.
    reported_seconds: float | None
    sandbox: str
    marks: Marks
    #: The judge's own timing divided by the kernel's time, for the case where that is largest.
    clock_ratio: float | None
    versions: Mapping[str, str]
    #: Empty unless the kernel was right on a GPU.
    cases: tuple[CaseResult, ...]
    #: The benchmark report whose shapes the cases are.
    report: str | None
    #: The geometric means of the cases' ratios, where every case has one.
    ratio: float | None
    reported_ratio: float | None = None
    #: The score by the judge's own clock. `seconds` was taken in the kernel's process.
    judge_seconds: float | None = None
    #: Where a wrong answer first differs from the right one.
    mismatch: Mismatch | None = None
    #: The end of what the kernel printed, with its traceback. It is hostile text.
    output: str = ""
    #: The path that was given, for a kernel that is not in the store.
    file: str | None = None
    #: What one call launched. None unless the kernel was right and that could be counted.
    work: Work | None = None
    #: The problem, if it came as a reference and is no board.
    problem: str | None = None
    #: What else would pass that problem's own rule, as a clause. Its verdicts then show little.
    degenerate: str | None = None
    #: One for each baseline. Empty unless the judge's own clock timed the solution.
    speedups: tuple[Speedup, ...] = ()
    #: The claimed speed-up that the outcome is about, over the first baseline.
    reported_speedup: float | None = None


@dataclass(frozen=True)
class Scores:
    """KernelBench's figures for a set of solutions."""

    solutions: int
    #: By p: the share of the solutions that are right, and over p times as fast as the baseline.
    fast_p: Mapping[float, float]
    #: Of the speed-ups of those that are right. None if there is none.
    geometric_mean: float | None


@dataclass(frozen=True)
class GradingSummary:
    """What could not be run counts in none of the scores."""

    #: Of those with a claimed speed-up, taking each claim as true. None if there is none.
    claimed: Scores | None
    measured: Scores
    #: Without degenerate problems. A solution counts only if its own kernels did the work, and
    #: it failed no held-out case.
    strict: Scores
    not_run: int


@dataclass(frozen=True)
class BatchReport:
    #: The runs that were asked for. Submissions with equal sources share one.
    runs: int
    #: How many results had each outcome.
    outcomes: Mapping[str, int]
    #: Submissions that were left out because an earlier batch ran them, or they have no source.
    already_run: int
    without_source: int
    #: For the submissions that came with a problem, if any of them ran.
    grading: GradingSummary | None = None


@dataclass(frozen=True)
class ToolchainChange:
    #: Each library that differs, with its version under the first Python and under the other.
    versions: dict[str, tuple[str | None, str | None]]
    #: The second Python's time divided by the first's, as a geometric mean over the cases. None
    #: unless both runs were right and were timed on one device.
    ratio: float | None
