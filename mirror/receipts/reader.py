"""A row that is a signed run. The cryptography is loaded only once there is one."""

from collections.abc import Mapping

from mirror.values.receipts import Receipt

_ENVELOPE = {"payload", "payloadType", "signatures"}


def is_receipt(row: Mapping[str, object]) -> bool:
    """Two of an envelope's three keys, so that a damaged one is rejected as what it is."""
    return "submission_id" not in row and len(row.keys() & _ENVELOPE) >= 2


def read_receipt(row: Mapping[str, object]) -> Receipt:
    """Raises BadRow with the cause."""
    from mirror.receipts.envelopes import unseal

    return unseal(row)
