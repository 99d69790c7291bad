"""Brings the stored rankings up to date with the claims, the rules and the current floors."""

from dataclasses import replace
from pathlib import Path

from mirror.db.store import Store
from mirror.identity.ids import revisions
from mirror.kernels.problems.floor import claim_floor
from mirror.ranking.cohorts import completed, runner_name
from mirror.ranking.rulings import rule
from mirror.values.gpus import product
from mirror.values.rankings import Ranking
from mirror.values.submissions import Known, Update

_AT_ONCE = 500


def open_store(home: Path) -> Store:
    """A store that an earlier release wrote is ranked again first."""
    return Store.open(home, after_migration=update_rankings)


def update_rankings(store: Store) -> None:
    rule_stale_claims(store)
    outdated = [
        Ranking(key, board, gpu, runner_name(gpu, claim.runner), claim.case, claim.profile, floor)
        for key, board, claim, built_on in store.rankings.cohorts()
        if (gpu := claim.gpu) and (floor := claim_floor(board, claim)) != built_on
    ]
    store.rankings.rebuild(outdated)


def rule_stale_claims(store: Store) -> None:
    """Apply today's names, profiles and rules to the claims that a migration or a repair marked."""
    while ids := store.submissions.with_stale_claims(_AT_ONCE):
        store.submissions.revise(ids, list(map(_revised, store.submissions.known(ids).values())))


def _revised(known: Known) -> Update:
    submission = replace(known.submission, given_gpu=product(known.submission.given_gpu))
    claims = [completed(submission, claim) for claim in known.claims]
    return Update(
        submission,
        stored=known.submission,
        stored_claims=tuple((entry.claim, entry.cohort) for entry in rule(submission, claims)),
        revisions=revisions(submission, claims, known.listings),
    )
