"""What a submission's times are times of."""

from dataclasses import dataclass

from mirror.kernels.problems.boards import BOARDS
from mirror.kernels.problems.cases import describe_case
from mirror.results import SubmissionReport
from mirror.values.timing import TimingProfile


@dataclass(frozen=True)
class Timed:
    #: Of its board, or the name of its problem. None if mirror knows neither.
    title: str | None
    #: Those that decide the score. Empty if mirror has no definition, and no run names them.
    cases: tuple[str, ...]
    #: Whether `cases` are from mirror's definition of the board, and not from a run.
    is_defined: bool
    #: Of its reported times and speed-ups. None stands for a method that is not known.
    profiles: tuple[TimingProfile | None, ...]
    #: Of the runs that were timed in another way.
    other_profiles: tuple[TimingProfile, ...]


def what_was_timed(report: SubmissionReport) -> Timed:
    board = BOARDS.get(report.board)
    defined = tuple(map(describe_case, board.ranked)) if board else ()
    runs = [run for run in report.runs if run.is_current and run.timings and not run.report]
    measured = tuple(timing.case for run in runs[-1:] for timing in run.timings)
    profiles = (
        *(time.profile for time in report.measurements if time.origin == "reported"),
        *(claim.profile for claim in report.claimed_speedups),
    )
    others = (run.profile for run in runs if run.profile and run.profile not in profiles)
    return Timed(
        title=report.problem or (board.title if board else None),
        cases=defined or measured,
        is_defined=bool(defined),
        profiles=tuple(dict.fromkeys(profiles)),
        other_profiles=tuple(dict.fromkeys(others)),
    )
