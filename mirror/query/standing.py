"""The reported time that a submission's row shows, and the evidence beside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mirror.ranking.rulings import RuledClaim, best_times
from mirror.values.claims import Claim
from mirror.values.evidence import Evidence
from mirror.values.rankings import Hit
from mirror.values.runs import Run
from mirror.verify.evidence import claim_evidence, submission_evidence


class Shown(NamedTuple):
    cohort: int
    seconds: float
    claim: Claim
    caveat: str | None


def shown_claim(hit: Hit, ruled: Sequence[RuledClaim]) -> Shown | None:
    """None unless the claims lie in just one ranking."""
    timed = best_times(hit.submission.board, ruled if hit.ranking else without_cases(ruled))
    if len(timed) != 1:
        return None
    [(group, (seconds, entry))] = timed.items()
    return Shown(group, seconds, entry.claim, entry.caveat)


def standing(shown: Shown | None, ruled: Sequence[RuledClaim], runs: Sequence[Run]) -> Evidence:
    """A time that is shown gets the level of its own claim."""
    evidence = submission_evidence([entry.claim for entry in ruled], runs)
    if shown and runs:
        return replace(evidence, level=claim_evidence(shown.claim, runs).level)
    return evidence


def without_cases(ruled: Sequence[RuledClaim]) -> list[RuledClaim]:
    return [entry for entry in ruled if entry.claim.case is None]
