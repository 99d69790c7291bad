"""Why a submission has its evidence level, in the words of the runs that decided it."""

from collections.abc import Sequence

from mirror.results import RunReport, SubmissionReport
from mirror.values.evidence import Level

_REPLICATED = "Two runners with different trusted keys each reproduced the same claim."


def grounds(report: SubmissionReport) -> list[str]:
    """The reason for the level, and then for a dispute if another run caused that."""
    runs = [run for run in report.runs if run.is_current]
    level = Level.REPRODUCED if report.evidence is Level.REPLICATED else report.evidence
    giving = [run for run in runs if run.gives and run.gives.level is level]
    disputing = [run for run in runs if run.gives and run.gives.disputed]
    if reasons := [
        *dict.fromkeys(_foremost(group).reason for group in (giving, disputing) if group)
    ]:
        return [_REPLICATED, *reasons] if report.evidence is Level.REPLICATED else reasons
    if runs:
        return [
            f"No run has settled anything. The last was {runs[-1].outcome}.",
            runs[-1].reason,
        ]
    if report.runs:
        return ["Its runs were made under another version of the problem, and do not count."]
    if report.source is None:
        return ["It has not been re-run, and cannot be without its source."]
    return ["It has not been re-run in this store, so nothing here confirms it."]


def _foremost(runs: Sequence[RunReport]) -> RunReport:
    """The newest, but one on the claim's GPU outranks any made elsewhere."""
    return max(reversed(runs), key=lambda run: run.reported_seconds is not None)
