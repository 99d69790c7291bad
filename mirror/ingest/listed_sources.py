"""Gives a catalog's submission its source, once a source with the listed digest is imported."""

import base64
from dataclasses import replace

from mirror.db.store import Store
from mirror.ingest.merge import Draft
from mirror.readers.records import Record
from mirror.values.submissions import Content, Update


def join_sources(store: Store) -> int:
    """Returns how many submissions got a source."""
    found: dict[str, tuple[Content, Content | None]] = {}
    for submission_id, listed, source in store.listings.candidates():
        if listed == source:
            found[submission_id] = source, None
        elif Content.of(base64.b64encode(store.sources.read(source.digest))) == listed:
            found[submission_id] = source, listed
    updates: list[Update] = []
    for key, known in store.submissions.known(found).items():
        draft, (source, base64_text) = Draft(known), found[key]
        draft.merge(Record(replace(known.submission, source=source, base64_text=base64_text)))
        updates += filter(None, [draft.update()])
    store.submissions.begin_save(updates)
    store.submissions.flush()
    store.listings.note_searched()
    return len(updates)
