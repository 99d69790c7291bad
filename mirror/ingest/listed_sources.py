"""Give a listed submission its source, once any import has brought bytes with its digest."""

import base64
from dataclasses import replace

from mirror.db.store import Store
from mirror.ingest.merge import Draft
from mirror.readers.records import Record
from mirror.values.submissions import Content, Entry


def join_sources(store: Store) -> int:
    """Returns how many got one."""
    found: dict[str, tuple[Content, Content | None]] = {}
    for submission_id, listed, source in store.listings.candidates():
        if listed == source:
            found[submission_id] = source, None
        elif Content.of(base64.b64encode(store.sources.read(source.digest))) == listed:
            found[submission_id] = source, listed
    entries: list[Entry] = []
    for key, known in store.submissions.known(found).items():
        draft, (source, base64_text) = Draft(known), found[key]
        draft.absorb(Record(replace(known.submission, source=source, base64_text=base64_text)))
        entries += filter(None, [draft.entry()])
    store.submissions.begin_save(entries)
    store.submissions.flush()
    store.listings.note_searched()
    return len(entries)
