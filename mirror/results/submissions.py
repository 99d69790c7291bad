"""Submissions and boards, as they are listed and shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from mirror.results.verify import RunReport, Verification
from mirror.values.benchmarks import Benchmark
from mirror.values.board_verdicts import BoardVerdict
from mirror.values.claims import Claim
from mirror.values.curation import Curation, Tombstone
from mirror.values.evidence import Level, Outcome
from mirror.values.licenses import LicenseStatus, LicenseVerdict
from mirror.values.provenance import Origin
from mirror.values.signs import Sign
from mirror.values.submissions import Content, Copy, Listing, Revision
from mirror.values.techniques import ConfigRow, ImportEffect, Technique
from mirror.values.timing import TimingProfile


@dataclass(frozen=True)
class Summary:
    id: str
    board: str
    author: str | None
    #: The level of the time in `seconds`. With no time there, the best among its GPUs.
    evidence: Level
    disputed: bool
    submitted: datetime | None
    has_source: bool
    #: Its best reported score and its ranking. None if it has no score, or scores in several.
    gpu: str | None = None
    #: The runner's name.
    fleet: str | None = None
    #: Set where a ranking is of one case, and not of the board's score.
    case: str | None = None
    profile: TimingProfile | None = None
    seconds: float | None = None
    rank: int | None = None
    of: int | None = None
    #: These three are None unless details are asked for.
    license_status: LicenseStatus | None = None
    #: Each as `name` or `name=value`. None too if the source is missing or not analysed.
    techniques: tuple[str, ...] | None = None
    previous: str | None = None
    #: Our own time: on the GPU of `seconds`, or else from its newest run.
    measured_seconds: float | None = None
    measured_error: float | None = None
    measured_device: str | None = None
    measured_profile: TimingProfile | None = None
    #: Set only when sorted by `measured`. Times are tied where their errors overlap.
    measured_rank: int | None = None
    measured_of: int | None = None
    measured_tie: bool = False
    #: Such as `wrong on cpu`, for each device on which its newest run was wrong or suspect.
    failures: tuple[str, ...] = ()
    #: Its path in its project, if it is a file and has no submission number.
    path: str | None = None
    #: What its leaderboard made of it, the board's own word, and why. None if no row tells.
    board_verdict: BoardVerdict | None = None
    board_status: str | None = None
    board_reason: str | None = None
    #: Set where `seconds` may not be the time that the board ranks.
    rank_caveat: str | None = None
    #: What `board` was inferred from. None if its row, its file or the user named it.
    board_inferred_from: str | None = None
    #: The name of the problem that it came with, if it did.
    problem: str | None = None
    #: The speed-up that is claimed for it on `gpu`, and over what. None if several GPUs have one.
    speedup: float | None = None
    baseline: str | None = None


@dataclass(frozen=True)
class BoardSummary:
    board: str
    title: str | None
    #: How many the store has on it, and how many of those have their source.
    submissions: int
    with_source: int
    #: How the board takes a time today. None if that is not known.
    profile: TimingProfile | None
    #: Whether mirror has a definition that it can run. A kernel may still need a GPU or a library.
    runnable: bool
    #: Why it is not runnable.
    reason: str | None


@dataclass(frozen=True)
class SourceFile:
    digest: str
    size: int
    file_name: str | None
    #: The ref in the store's git repository that holds this author's revisions on this board.
    git_ref: str


@dataclass(frozen=True)
class ClaimedSpeedup:
    gpu: str | None
    #: The baseline's time over the submission's.
    speedup: float
    baseline: str | None
    case: str | None
    passed: bool | None
    profile: TimingProfile | None
    evidence: Level
    disputed: bool


@dataclass(frozen=True)
class Measurement:
    gpu: str | None
    seconds: float
    #: `reported` by someone else, or `measured` by a run of ours or of a trusted key.
    origin: str
    #: The case's parameters, or None for the board's score.
    case: str | None
    runner: str | None
    mode: str | None
    passed: bool | None
    profile: TimingProfile | None
    samples: int | None = None
    std: float | None = None
    best: float | None = None
    worst: float | None = None
    #: For a reported time, the least that physics allows, and whether the time is under it.
    floor_seconds: float | None = None
    impossible: bool = False
    rank: int | None = None
    of: int | None = None
    #: For a reported time, the standing of that one claim.
    evidence: Level | None = None
    disputed: bool = False
    #: For a measured time, the judge's own reading. The longer of the two gives `rank`.
    judge_seconds: float | None = None
    #: Measured times are tied where their errors overlap.
    error: float | None = None
    is_tied: bool = False
    #: For a reported time, as in `Summary`, but for its own runner.
    board_verdict: BoardVerdict | None = None
    board_status: str | None = None
    board_reason: str | None = None
    #: Why it may not be the time that the board ranks, or why another is ranked in its place.
    rank_caveat: str | None = None


@dataclass(frozen=True)
class SubmissionReport:
    id: str
    origin: str
    board: str
    author: str | None
    submitted: datetime | None
    #: The first of `revisions`. None where no source is mirrored.
    revision_digest: str | None
    revisions: tuple[Revision, ...]
    previous: str | None
    evidence: Level
    disputed: bool
    source: SourceFile | None
    license: LicenseVerdict
    techniques: tuple[Technique, ...]
    #: Why `techniques`, `origins` or the licence statements may be incomplete, if they may.
    analysis_problem: str | None
    measurements: tuple[Measurement, ...]
    #: Reported runs with no time: tests, failures, and scores such as zero.
    untimed_claims: tuple[Claim, ...]
    #: Those that count, oldest first.
    runs: tuple[RunReport, ...]
    #: The repositories, folders and Hub revisions that it was found in, oldest first.
    copies: tuple[Copy, ...] = ()
    #: KernelIndex's records of it, with the digest that each gives for its source.
    listings: tuple[Listing, ...] = ()
    languages: tuple[str, ...] = ()
    import_effects: tuple[ImportEffect, ...] = ()
    configs: tuple[ConfigRow, ...] = ()
    origins: tuple[Origin, ...] = ()
    common_share: float = 0
    #: Oldest first. The last one counts.
    curations: tuple[Curation, ...] = ()
    #: Set, with `source` None, where the source was taken down.
    tombstone: Tombstone | None = None
    #: Receipts that no trusted key signed. They affect no other field.
    uncounted_runs: tuple[RunReport, ...] = ()
    #: Set for a section of a benchmark report, and None for a kernel.
    benchmark: Benchmark | None = None
    #: Runs of kernels over that section's shapes, oldest first. They affect no other field.
    remeasurements: tuple[Verification, ...] = ()
    #: Such as `wrong on cpu`, for each device on which its newest run was wrong or suspect.
    failures: tuple[str, ...] = ()
    #: What its leaderboard made of it, the board's own word, and why. None if no row tells.
    board_verdict: BoardVerdict | None = None
    board_status: str | None = None
    board_reason: str | None = None
    #: As in `Summary`.
    board_inferred_from: str | None = None
    #: Of the problem that it came with, if it did: its name, its dialect, and its source's digest.
    problem: str | None = None
    dialect: str | None = None
    reference: Content | None = None
    #: The claims that are ratios. Those with no time are among `untimed_claims` too.
    claimed_speedups: tuple[ClaimedSpeedup, ...] = ()
    #: Signs of cheating, the worst first. That there is none proves nothing.
    signs: tuple[Sign, ...] = ()
    #: Whether live code launches a kernel that the file defines. None if that cannot be told.
    own_kernel: bool | None = None
    #: Why code that may well run was not searched for signs.
    signs_problem: str | None = None
    #: That of the run that decides its level, or else of its newest. None if it has no run.
    outcome: Outcome | None = None
    #: The user's own columns, from `import --keep`.
    columns: Mapping[str, Any] = field(default_factory=dict, hash=False)
    #: The id of the submission whose `previous` this is.
    next: str | None = None
    #: When this store first had it. None if that was before such dates were kept. It tells of the
    #: store, so two reports that differ only here are equal.
    imported: datetime | None = field(default=None, compare=False)
