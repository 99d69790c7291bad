"""The reported time that a submission's row shows, and the evidence beside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mirror.ranking.cohorts import best_times
from mirror.values.claims import Claim
from mirror.values.evidence import Evidence
from mirror.values.rankings import Hit
from mirror.values.runs import Run
from mirror.verify.evidence import claim_evidence, submission_evidence


class Shown(NamedTuple):
    cohort: int
    seconds: float
    claim: Claim


def shown_claim(hit: Hit, claims: Sequence[Claim]) -> Shown | None:
    """None unless the claims lie in just one ranking."""
    timed = best_times(hit.submission.board, claims if hit.ranking else without_cases(claims))
    if len(timed) != 1:
        return None
    [(group, (seconds, claim))] = timed.items()
    return Shown(group, seconds, claim)


def standing(shown: Shown | None, claims: Sequence[Claim], runs: Sequence[Run]) -> Evidence:
    """A time that is shown gets the level of its own claim."""
    evidence = submission_evidence(claims, runs)
    if shown and runs:
        return replace(evidence, level=claim_evidence(shown.claim, runs).level)
    return evidence


def without_cases(claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim.case is None]
