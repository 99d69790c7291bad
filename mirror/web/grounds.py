"""Why a submission has its evidence level, in the words of the runs that decided it."""

from collections.abc import Collection, Sequence

from mirror.kernels.problems import VERSIONS
from mirror.reports import RunReport, SubmissionReport
from mirror.values.evidence import Level, Outcome

_FAILED = (Outcome.WRONG, Outcome.SUSPECT)
_GIVING = {
    Level.REPORTED: _FAILED,
    Level.CHECKED: (Outcome.CHECKED, Outcome.SLOWER),
    Level.REPRODUCED: (Outcome.REPRODUCED,),
    Level.REPLICATED: (Outcome.REPRODUCED,),
}
_REPLICATED = "Two runners with different trusted keys each reproduced the same claim."


def grounds(report: SubmissionReport) -> list[str]:
    """The reason for the level, and then for a dispute if another run caused that."""
    runs = [run for run in report.runs if is_current(report.board, run)]
    deciding = [_deciding(runs, _GIVING[report.evidence])]
    if report.disputed:
        deciding.append(_deciding(runs, (*_FAILED, Outcome.SLOWER)))
    if reasons := [*dict.fromkeys(run.reason for run in deciding if run)]:
        return [_REPLICATED, *reasons] if report.evidence is Level.REPLICATED else reasons
    if runs:
        return [f"No run has settled anything. The last was {runs[-1].outcome}.", runs[-1].reason]
    if report.runs:
        return ["Its runs were made under an older version of the problem, and no longer count."]
    if report.source is None:
        return ["It has not been re-run, and cannot be without its source."]
    return ["It has not been re-run in this store, so nothing here confirms it."]


def is_current(board: str, run: RunReport) -> bool:
    return run.problem_version in (None, VERSIONS.get(board, run.problem_version))


def _deciding(runs: Sequence[RunReport], outcomes: Collection[Outcome]) -> RunReport | None:
    """The newest, but one on the claim's GPU outranks any made elsewhere."""
    found = [run for run in reversed(runs) if run.outcome in outcomes]
    return max(found, key=lambda run: run.reported_seconds is not None, default=None)
