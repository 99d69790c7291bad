"""The schema of a row that is a receipt. Cryptography is loaded only when there is one to read."""

from collections.abc import Collection

from mirror.readers.records import Row
from mirror.readers.schemas.interface import Schema
from mirror.values.receipts import Receipt


class ReceiptSchema(Schema):
    keys = ("payload", "payloadType", "signatures")

    def matches(self, row: Row) -> bool:
        """Two of the three keys are enough, so that a damaged receipt is reported as a receipt."""
        return "submission_id" not in row and sum(row.get(key) is None for key in self.keys) <= 1

    def appears_in(self, text: str) -> bool:
        # Other tools' attestations are DSSE envelopes too, but they carry no public key.
        return '"payloadtype"' in text and '"publickey"' in text

    def is_dataset(self, row: Row, folders: Collection[str]) -> bool:
        return "publicKey" in str(row.get("signatures"))

    def read(self, row: Row, line: int) -> Receipt:
        from mirror.receipts.envelopes import verify_envelope

        return verify_envelope(row)
