"""Where each of a submission's times stands: in which ranking, and ahead of whom."""

from collections.abc import Sequence
from dataclasses import dataclass

from mirror.results import Measurement, SubmissionReport, Summary
from mirror.values.evidence import Evidence, Level
from mirror.web.browser import Browser


@dataclass(frozen=True)
class Place:
    measurement: Measurement
    #: None for a time that is in no ranking of reported times.
    cohort: int | None
    #: Of this claim alone. None for a time of ours.
    evidence: Evidence | None


@dataclass(frozen=True)
class Headline:
    """The one reported score that stands at the top of the page."""

    place: Place
    other_scores: int
    slower: Summary | None


def places(browser: Browser, report: SubmissionReport) -> list[Place]:
    def evidence(time: Measurement) -> Evidence | None:
        if time.origin != "reported":
            return None
        return browser.evidence_of(report, time) if report.runs else Evidence()

    return [
        Place(time, browser.cohort_of(report, time), evidence(time)) for time in report.measurements
    ]


def headline(browser: Browser, submission_id: str, found: Sequence[Place]) -> Headline | None:
    """The score that is best borne out, and among those the fastest that has a rank."""
    scores = [place for place in found if _is_score(place.measurement)]
    if not scores:
        return None
    best = min(scores, key=_precedence)
    slower = None
    if best.cohort is not None:
        slower = browser.next_slower(submission_id, best.cohort, best.measurement.seconds)
    return Headline(best, len(scores) - 1, slower)


def _precedence(place: Place) -> tuple[int, bool, float]:
    level = list(Level).index((place.evidence or Evidence()).level)
    return -level, place.cohort is None, place.measurement.seconds


def _is_score(time: Measurement) -> bool:
    is_ranked_run = time.passed is not False and time.mode in (None, "leaderboard")
    return time.origin == "reported" and time.case is None and is_ranked_run
