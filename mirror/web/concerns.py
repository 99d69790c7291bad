"""What speaks against a submission's speed. Its page tells this before the time itself."""

from collections.abc import Iterator
from typing import NamedTuple

from mirror.output.text import short
from mirror.ranking.labels import board_label
from mirror.results import RunReport, SubmissionReport
from mirror.values.board_verdicts import BoardVerdict
from mirror.values.evidence import Outcome
from mirror.values.runs import CPU
from mirror.values.signs import Severity
from mirror.values.timing import format_seconds
from mirror.verify.grounds import grounds

_MOST_SIGNS = 3
#: A run's reason may quote a kernel's exception.
_LONGEST_REASON = 320
_FAILED = {Outcome.WRONG: "Wrong answers", Outcome.SUSPECT: "Suspect timing"}


class Concern(NamedTuple):
    #: For its badge.
    word: str
    reason: str
    #: The id of the place on the page that says more.
    anchor: str = "evidence"
    #: Set if it is grave enough to stand where the time would.
    headline: str | None = None
    is_grave: bool = False


def concerns(report: SubmissionReport) -> list[Concern]:
    """The gravest first."""
    found = (*_of_runs(report), *_of_claims(report), *_of_signs(report), *_of_checks(report))
    ordered = sorted(found, key=lambda concern: (not concern.is_grave, not concern.headline))
    return list(dict.fromkeys(ordered))


def other_grounds(report: SubmissionReport) -> list[str]:
    """The reasons for its level that no concern gives already."""
    said = " ".join(concern.reason for concern in _of_runs(report))
    clipped = (short(sentence, _LONGEST_REASON) for sentence in grounds(report))
    return [sentence for sentence in clipped if sentence not in said]


def deciding_run(report: SubmissionReport) -> RunReport | None:
    """The newest of the runs that decide its level, and one on the claim's GPU if there is one."""
    deciding = [run for run in reversed(report.runs) if run.gives]
    return max(deciding, key=lambda run: run.reported_seconds is not None, default=None)


def _of_runs(report: SubmissionReport) -> Iterator[Concern]:
    current = [run for run in report.runs if run.is_current]
    newest = {f"{run.outcome} on {run.device}": run for run in current}
    for failure in report.failures:
        run = newest[failure]
        yield Concern(run.outcome, _placed(run), headline=_FAILED[run.outcome], is_grave=True)
    for run in current:
        if run.gives and run.outcome is Outcome.SLOWER:
            headline = "Slower than reported"
            yield Concern(run.outcome, run.reason, headline=headline, is_grave=report.disputed)
    if report.outcome in (Outcome.CRASHED, Outcome.TIMEOUT):
        run = next(run for run in reversed(current) if run.outcome is report.outcome)
        yield Concern(run.outcome, _placed(run))


def _of_claims(report: SubmissionReport) -> Iterator[Concern]:
    if time := next((time for time in report.measurements if time.impossible), None):
        claimed, floor = format_seconds(time.seconds), format_seconds(time.floor_seconds or 0)
        subject = f"{claimed} for the case {time.case}" if time.case else claimed
        reason = f"The reported {subject} is under the physical floor of {floor}."
        yield Concern("impossible", reason, headline="An impossible time", is_grave=True)
    if board_label(report):
        is_grave = report.board_verdict is BoardVerdict.DISQUALIFIED
        headline = "Disqualified by its board" if is_grave else None
        word, reason = str(report.board_verdict), report.board_reason or ""
        yield Concern(word, reason, headline=headline, is_grave=is_grave)


def _of_signs(report: SubmissionReport) -> Iterator[Concern]:
    for sign in report.signs[:_MOST_SIGNS]:
        is_grave = sign.severity == Severity.CHEAT
        reason = f"`{sign.name}` on line {sign.line}. {sign.reason}"
        headline = "Signs of cheating" if is_grave else None
        yield Concern(sign.severity, reason, "signs", headline, is_grave)


def _of_checks(report: SubmissionReport) -> Iterator[Concern]:
    """What takes away from a run whose outputs passed."""
    run = deciding_run(report)
    if run is None or run.outcome in _FAILED:
        return
    if run.degenerate:
        yield Concern("degenerate", f"Passing shows little, since {run.degenerate}.", "timed")
    if run.marks.held_out is False:
        yield Concern("doubt", "It failed on inputs that its own tests do not draw.")
    # A board allows a library's call. A problem's reference is that call already.
    if report.problem and run.work and not run.work.is_own:
        yield Concern("doubt", f"Its own kernels do next to none of the work: {run.work}.")


def _placed(run: RunReport) -> str:
    place = "the CPU" if run.device == CPU else run.device
    return f"{short(run.reason, _LONGEST_REASON)} It ran on {place}."
