"""Each of a submission's times with its ranking, and the score that heads its page."""

from collections.abc import Sequence
from dataclasses import dataclass

from mirror.results import Measurement, SubmissionReport, Summary
from mirror.values.evidence import Evidence, Level
from mirror.web.browser import Browser


@dataclass(frozen=True)
class RankedTime:
    measurement: Measurement
    #: None for a time that is in no ranking of reported times.
    cohort: int | None
    #: The evidence for this one claim. None for a time that a run measured.
    evidence: Evidence | None


@dataclass(frozen=True)
class Headline:
    """The one reported score that stands at the top of the page."""

    score: RankedTime
    other_scores: int
    slower: Summary | None


def ranked_times(browser: Browser, report: SubmissionReport) -> list[RankedTime]:
    def evidence(time: Measurement) -> Evidence | None:
        if time.origin != "reported":
            return None
        return browser.evidence_of(report, time) if report.runs else Evidence()

    return [
        RankedTime(time, browser.cohort_of(report, time), evidence(time))
        for time in report.measurements
    ]


def headline(browser: Browser, submission_id: str, times: Sequence[RankedTime]) -> Headline | None:
    """The score with the highest evidence level. Of several, the fastest that has a rank."""
    scores = [time for time in times if _is_score(time.measurement)]
    if not scores:
        return None
    best = min(scores, key=_precedence)
    slower = None
    if best.cohort is not None:
        slower = browser.next_slower(submission_id, best.cohort, best.measurement.seconds)
    return Headline(best, len(scores) - 1, slower)


def _precedence(time: RankedTime) -> tuple[int, bool, float]:
    level = list(Level).index((time.evidence or Evidence()).level)
    return -level, time.cohort is None, time.measurement.seconds


def _is_score(time: Measurement) -> bool:
    is_ranked_run = time.passed is not False and time.mode in (None, "leaderboard")
    return time.origin == "reported" and time.case is None and is_ranked_run
