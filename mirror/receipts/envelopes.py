"""DSSE envelopes. Each signature carries its public key, so that any store can check it."""

import json
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Struct
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import CryptoSigner, Signature, SSlibKey  # type: ignore[attr-defined]

from mirror.readers.records import BadRow, quote
from mirror.readers.validation import items, one_of, text, validate
from mirror.receipts.key_files import identify
from mirror.receipts.statements import read_statement, write_statement
from mirror.values.receipts import PublicKey, Receipt
from mirror.values.runs import Run

PAYLOAD_TYPE = "application/vnd.in-toto+json"

_KEY_BYTES = 32
_FROM_URL_SAFE = str.maketrans("-_", "+/")
_Text = Annotated[str, text(2**20)]


class _Signature(Struct, rename="camel"):
    keyid: _Text
    sig: _Text
    public_key: _Text


class _Envelope(Struct, rename="camel"):
    payload_type: Annotated[str, one_of(PAYLOAD_TYPE)]
    payload: _Text
    signatures: Annotated[list[_Signature], items(16, least=1)]


def sign_run(submission_id: str, run: Run, private: Ed25519PrivateKey) -> str:
    """One line of JSON. The same run and key always give the same line."""
    public = private.public_key()
    envelope = Envelope(write_statement(submission_id, run), PAYLOAD_TYPE, {})
    signature = envelope.sign(CryptoSigner(private, _for_dsse(public)))
    signature.unrecognized_fields = _key_field(public)
    return json.dumps(envelope.to_dict())


def verify_envelope(row: Mapping[str, object]) -> Receipt:
    """Raises BadRow. The payload is parsed only after every signature has been verified."""
    given = validate(row, "receipt", _Envelope)
    envelope = Envelope(_decode(given.payload, "payload"), PAYLOAD_TYPE, {})
    signers = dict.fromkeys(_verify(signature, envelope) for signature in given.signatures)
    submission_id, run = read_statement(envelope.payload)
    return Receipt(submission_id, run, tuple(signers), json.dumps(envelope.to_dict()))


def _verify(given: _Signature, envelope: Envelope) -> PublicKey:
    """Verify one signature, add it to `envelope`, and return the key that made it."""
    if len(material := _decode(given.public_key, "publicKey")) != _KEY_BYTES:
        raise BadRow(f"publicKey is {quote(given.public_key)}, not an Ed25519 public key")
    key = identify(public := Ed25519PublicKey.from_public_bytes(material))
    if given.keyid != key.id:
        raise BadRow(f"keyid is {quote(given.keyid)}, not the id of the key in publicKey")
    signature = _decode(given.sig, "sig").hex()
    envelope.signatures[key.id] = Signature(key.id, signature, _key_field(public))
    try:
        envelope.verify([_for_dsse(public)], threshold=1)
    except VerificationError:
        raise BadRow("the signature is broken: the receipt was changed after signing") from None
    return key


def _for_dsse(public: Ed25519PublicKey) -> SSlibKey:
    return SSlibKey.from_crypto(public, keyid=identify(public).id)


def _key_field(public: Ed25519PublicKey) -> dict[str, str]:
    return {"publicKey": b64encode(public.public_bytes_raw()).decode()}


def _decode(encoded: str, name: str) -> bytes:
    """DSSE allows both alphabets. Spare bits must be zero, or a changed byte could go unnoticed."""
    standard = encoded.translate(_FROM_URL_SAFE)
    with suppress(ValueError):
        if b64encode(data := b64decode(standard)).decode() == standard:
            return data
    raise BadRow(f"{name} is {quote(encoded)}, not base64")
