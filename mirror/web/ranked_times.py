"""Each of a submission's times with its ranking, and the score that heads its page."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from mirror.results import ClaimedSpeedup, Measurement, SubmissionReport, Summary
from mirror.values.evidence import Level
from mirror.verify.evidence import fastest_claims
from mirror.web.browser import Browser


@dataclass(frozen=True)
class RankedTime:
    measurement: Measurement
    #: None for a time that is in no ranking of reported times.
    cohort: int | None


@dataclass(frozen=True)
class Headline:
    """The one reported score that stands at the top of the page."""

    score: RankedTime
    other_scores: int
    slower: Summary | None


def ranked_times(browser: Browser, report: SubmissionReport) -> list[RankedTime]:
    return [RankedTime(time, browser.cohort_of(report, time)) for time in report.measurements]


def headline(browser: Browser, submission_id: str, times: Sequence[RankedTime]) -> Headline | None:
    """Of each GPU's fastest score, the one with the highest evidence level."""
    scores = [time for time in times if _is_score(time.measurement)]
    if not scores:
        return None
    # A slower score on the same GPU is easier to confirm, and must not stand for the submission.
    slowest_first = sorted(scores, key=_speed, reverse=True)
    best = min({time.measurement.gpu: time for time in slowest_first}.values(), key=_precedence)
    slower = None
    if best.cohort is not None:
        slower = browser.next_slower(submission_id, best.cohort, best.measurement.seconds)
    return Headline(best, len(scores) - 1, slower)


def headline_speedup(report: SubmissionReport) -> ClaimedSpeedup | None:
    """Likewise for a submission that claims only ratios."""
    key = attrgetter("gpu", "speedup", "baseline", "case")
    judged = set(map(key, fastest_claims(report.untimed_claims)))
    claimed = (speedup for speedup in report.claimed_speedups if key(speedup) in judged)
    return max(claimed, key=lambda speedup: list(Level).index(speedup.evidence), default=None)


def _precedence(time: RankedTime) -> tuple[int, bool, float]:
    return -list(Level).index(time.measurement.evidence or Level.REPORTED), *_speed(time)


def _speed(time: RankedTime) -> tuple[bool, float]:
    return time.cohort is None, time.measurement.seconds


def _is_score(time: Measurement) -> bool:
    is_ranked_run = time.passed is not False and time.mode in (None, "leaderboard")
    return time.origin == "reported" and time.case is None and is_ranked_run
