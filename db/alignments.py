"""What two sources were found to share. Aligning them again would give the same, only slower."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from mirror.db.connection import SOURCE_ID, Tables
from mirror.values.provenance import Fragment

_decode = msgspec.json.Decoder(list[Fragment]).decode


class AlignmentKey(NamedTuple):
    digest: str
    target_digest: str
    #: A digest of all else that the result depends on.
    inputs: str


class Alignments(Tables):
    def get(self, key: AlignmentKey) -> list[Fragment] | None:
        saved = self._connection.value(
            "SELECT CAST(fragments AS BLOB) FROM alignments"
            f" WHERE source_id = {SOURCE_ID} AND target_id = {SOURCE_ID} AND inputs = ?",
            *key,
        )
        try:
            return _decode(saved) if saved else None
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None

    def offer(self, found: Mapping[AlignmentKey, Sequence[Fragment]]) -> None:
        """Save them if the store can be written at once, and both sources are still there."""
        self._connection.write_if_free(
            "INSERT OR REPLACE INTO alignments SELECT ours.id, theirs.id, ?3, ?4"
            " FROM sources AS ours, sources AS theirs"
            " WHERE ours.digest = ?1 AND theirs.digest = ?2",
            [(*key, msgspec.json.encode(fragments).decode()) for key, fragments in found.items()],
        )
