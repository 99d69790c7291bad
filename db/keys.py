"""The public keys that the store knows, and which of them it trusts."""

from datetime import UTC, datetime
from pathlib import Path

import msgspec

from mirror.db.connection import Connection, Row, timestamp
from mirror.values.receipts import Key, PublicKey, Trust, Voucher
from mirror.values.runs import LOCAL_RUNNER

PRIVATE_KEY = "runner.key"

_SELECT = "SELECT *, (SELECT count(*) FROM runs WHERE runner = keys.id) AS receipts FROM keys"


class Keys:
    def __init__(self, connection: Connection, home: Path) -> None:
        self._connection = connection
        self.private_path = home / PRIVATE_KEY

    def all(self) -> list[Key]:
        rows = self._connection.query(f"{_SELECT} ORDER BY own_since DESC, name IS NULL, name, id")
        return [_key(row) for row in rows]

    def get(self, key_id: str) -> Key:
        return _key(next(self._connection.query(f"{_SELECT} WHERE id = ?", key_id)))

    def own(self) -> str | None:
        """The id of the key that local runs count as. It does not open the private key."""
        row = self._newest_own()
        is_usable = row and row["trust"] == Trust.TRUSTED and self.private_path.exists()
        return row["id"] if row and is_usable else None

    def voucher(self, runner: str) -> Voucher:
        if runner == LOCAL_RUNNER:
            return Voucher(self.own(), None, Trust.TRUSTED, is_own=True)
        row = self._connection.first("SELECT * FROM keys WHERE id = ?", runner)
        if row is None:
            return Voucher(runner, None, Trust.UNTRUSTED, is_own=False)
        return Voucher(runner, row["name"], Trust(row["trust"]), bool(row["own_since"]))

    def counts_as(self, voucher: Voucher) -> str | None:
        """The key that a run counts under. All of this store's own keys count as one."""
        return self.own() if voucher.is_own else voucher.key

    def adopt(self, key: PublicKey) -> None:
        """Record this as the store's own key. A revoked key stays revoked."""
        if (newest := self._newest_own()) and newest["id"] == key.id:
            return
        with self._connection.transaction():
            self.note(key)
            self._connection.execute(
                "UPDATE keys SET own_since = ?, trust = iif(trust = ?, ?, trust) WHERE id = ?",
                *(timestamp(datetime.now(UTC)), Trust.UNTRUSTED, Trust.TRUSTED, key.id),
            )

    def set_trust(self, key: PublicKey, trust: Trust, name: str | None = None) -> None:
        """If `name` is None, the key keeps its current name."""
        with self._connection.transaction():
            self.note(key)
            sql = "UPDATE keys SET trust = ?, name = ifnull(?, name) WHERE id = ?"
            self._connection.execute(sql, trust, name, key.id)

    def note(self, key: PublicKey) -> None:
        """Add the key as untrusted, unless it is known. Call it within a transaction."""
        row = {"id": key.id, "public_key": key.pem, "trust": Trust.UNTRUSTED}
        self._connection.insert("keys", [row], "ON CONFLICT DO NOTHING")

    def _newest_own(self) -> Row | None:
        sql = "SELECT id, trust FROM keys WHERE own_since NOT NULL ORDER BY own_since DESC LIMIT 1"
        return self._connection.first(sql)


def _key(row: Row) -> Key:
    return msgspec.convert(row | {"is_own": bool(row["own_since"])}, Key)
