"""Signed runs, the keys that sign them, and whether a store trusts each key."""

from dataclasses import dataclass
from enum import StrEnum

from mirror.values.runs import Run

#: How much of a key's id is shown beside a run.
SHORT_ID = 16


class Trust(StrEnum):
    TRUSTED = "trusted"
    #: Known only from the receipts that it signed.
    UNTRUSTED = "untrusted"
    REVOKED = "revoked"


@dataclass(frozen=True)
class PublicKey:
    #: The SHA-256 of its DER form, in hex.
    id: str
    pem: str


@dataclass(frozen=True)
class Key:
    """A key as one store knows it."""

    id: str
    #: In PEM.
    public_key: str
    #: The label that was given here when it was trusted. No file can choose it.
    name: str | None
    trust: Trust
    #: Whether this store holds the private key, or once did.
    is_own: bool
    #: How many of the stored receipts it signed.
    receipts: int


@dataclass(frozen=True)
class Voucher:
    """Who vouches for a run: this store, or a key that signed its receipt."""

    #: None for a run that was made here, in a store with no key.
    key: str | None
    name: str | None
    trust: Trust
    is_own: bool

    @property
    def label(self) -> str:
        if self.is_own and self.trust is Trust.TRUSTED:
            return "this store"
        named = f" ({self.name})" if self.name else ""
        standing = "not trusted" if self.trust is Trust.UNTRUSTED else self.trust
        return f"key {(self.key or '')[:SHORT_ID]}{named}, {standing}"


@dataclass(frozen=True)
class Receipt:
    """A run whose signatures have been checked. The store decides whether it trusts the keys."""

    submission_id: str
    run: Run
    signers: tuple[PublicKey, ...]
    #: The DSSE envelope, as one line of JSON.
    envelope: str
