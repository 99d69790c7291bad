"""A report's claims follow from its bytes, so a corrected reader can correct those stored."""

from collections.abc import Iterator

from mirror.db.store import Store
from mirror.ranking.cohorts import cohort
from mirror.reports.parsing.tables import BadReport
from mirror.reports.stored import section_claims
from mirror.values.errors import DamagedError
from mirror.values.submissions import Update


def refresh_claims(store: Store) -> int:
    """Returns how many sections it corrected."""
    store.submissions.begin_save(updates := list(_corrections(store)))
    store.submissions.flush()
    return len(updates)


def _corrections(store: Store) -> Iterator[Update]:
    for section in store.submissions.sections():
        if section.source is None:
            continue
        try:
            claims = section_claims(section, store.sources.read(section.source.digest))
        except (DamagedError, BadReport):
            continue
        if claims != store.submissions.claims(section.id):
            yield Update(
                submission=section,
                stored=section,
                new_claims=tuple((claim, cohort(section.board, claim)) for claim in claims),
                new_listings=(),
                new_copies=(),
                revisions=tuple(store.submissions.revisions(section.id)),
                code=None,
                replaces_claims=True,
            )
