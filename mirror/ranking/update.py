"""Brings the stored rankings up to date with the claims, and with the current floors."""

from mirror.db.store import Store
from mirror.kernels.problems.floor import claim_floor
from mirror.ranking.cohorts import runner_name
from mirror.values.rankings import Ranking


def update_rankings(store: Store) -> None:
    outdated = [
        Ranking(key, board, gpu, runner_name(gpu, claim.runner), claim.case, claim.profile, floor)
        for key, board, claim, built_on in store.rankings.cohorts()
        if (gpu := claim.gpu) and (floor := claim_floor(board, claim)) != built_on
    ]
    store.rankings.rebuild(outdated)
