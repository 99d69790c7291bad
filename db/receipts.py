"""Runs imported from receipts: a row of `runs` for each signer, and the signed envelope."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from mirror.db.connection import Connection, timestamp
from mirror.db.keys import Keys
from mirror.db.runs import run_from_row, run_to_row
from mirror.values.receipts import PublicKey, Receipt
from mirror.values.runs import LOCAL_RUNNER, Run


class Receipts:
    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._keys = keys

    def __iter__(self) -> Iterator[tuple[str, Run, str | None]]:
        """Every such run, with its submission's id and its envelope, unless it was taken down."""
        for row in self._connection.query(
            "SELECT runs.*, envelope FROM runs LEFT JOIN receipts ON run_id = runs.id"
            " JOIN submissions ON submissions.id = submission_id"
            " WHERE runner != ? AND taken_down IS NULL ORDER BY runs.id",
            LOCAL_RUNNER,
        ):
            yield row["submission_id"], run_from_row(row), row["envelope"]

    def of(self, submission_id: str) -> list[tuple[Run, str]]:
        """Its runs that trusted keys signed, oldest first, each with its envelope."""
        rows = self._connection.query(
            "SELECT runs.*, envelope FROM counted_runs AS runs JOIN receipts ON run_id = runs.id"
            " WHERE submission_id = ? ORDER BY started, runs.id",
            submission_id,
        )
        return [(run_from_row(row), row["envelope"]) for row in rows]

    def signed_run(self, submission_id: str, started: datetime, key_id: str) -> Run | None:
        """The stored run that this key signed. For our own keys, a local run counts too."""
        row = self._connection.first(
            "SELECT * FROM runs WHERE submission_id = ?1 AND started = ?2 AND (+runner = ?3"
            " OR +runner = ?4 AND ?3 IN (SELECT id FROM keys WHERE own_since NOT NULL))",
            *(submission_id, timestamp(started), key_id, LOCAL_RUNNER),
        )
        return run_from_row(row) if row else None

    def add(self, receipt: Receipt, signers: Sequence[PublicKey]) -> None:
        with self._connection.transaction():
            for key in signers:
                self._keys.note(key)
                row = run_to_row(replace(receipt.run, runner=key.id))
                self._connection.insert("runs", [{"submission_id": receipt.submission_id, **row}])
                self._connection.execute(
                    "INSERT INTO receipts VALUES (last_insert_rowid(), ?)", receipt.envelope
                )
