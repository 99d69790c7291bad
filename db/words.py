"""The index of the words in each source."""

import re
from collections.abc import Sequence

from mirror.db.connection import SOURCE_ID, Connection
from mirror.db.sources import Sources
from mirror.values.analyses import Analyzer

#: The index keeps no text, so a change to what it is given needs a migration that empties it.
WORDS_VERSION = 1


class Words:
    def __init__(self, connection: Connection, sources: Sources) -> None:
        self._connection = connection
        self._sources = sources

    def add(self, digests: Sequence[str]) -> None:
        with self._connection.transaction():
            self._connection.execute_many(
                f"INSERT INTO analyses VALUES ({SOURCE_ID}, ?, ?, NULL)",
                ((digest, Analyzer.WORDS, WORDS_VERSION) for digest in digests),
            )
            self._connection.execute_many(
                f"INSERT INTO words (rowid, text) VALUES ({SOURCE_ID}, ?)",
                ((digest, self._text(digest)) for digest in digests),
            )

    def remove(self, digest: str) -> None:
        """Call it in the transaction that deletes the source, while git still has the text."""
        sql = f"SELECT source_id FROM analyses WHERE source_id = {SOURCE_ID} AND analyzer = ?"
        if row := self._connection.first(sql, digest, Analyzer.WORDS):
            self._connection.execute(
                "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
                *(row["source_id"], self._text(digest)),
            )

    def erase_deleted(self) -> None:
        """Until its segments are merged, the index file still holds the words that were removed."""
        with self._connection.transaction():
            self._connection.execute("INSERT INTO words (words) VALUES ('optimize')")

    def _text(self, digest: str) -> str:
        return self._sources.read(digest).decode(errors="replace")


def match_expression(words: Sequence[str]) -> str:
    """Each word is quoted, so it is never FTS5 syntax, and `tl.dot` is two tokens side by side."""
    quoted = ((word.replace('"', " ").replace("\0", " "), word.endswith("*")) for word in words)
    return " AND ".join(f'"{word}"{"*" * is_prefix}' for word, is_prefix in quoted)


def loose_expression(words: Sequence[str]) -> str:
    """For the same tokens in any places. To match a phrase, the index visits all such sources."""
    tokens = [token for word in words for token in re.findall(r"[^\W_]+(?:\*$)?", word)]
    return match_expression(tokens)
