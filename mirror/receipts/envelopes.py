"""DSSE envelopes. Each signature carries its public key, so that any store can check it."""

import json
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import CryptoSigner, Signature, SSlibKey  # type: ignore[attr-defined]

from mirror.readers.records import BadRow
from mirror.receipts.fields import Field
from mirror.receipts.key_files import identify
from mirror.receipts.statements import read_statement, statement
from mirror.values.receipts import PublicKey, Receipt
from mirror.values.runs import Run

PAYLOAD_TYPE = "application/vnd.in-toto+json"

_PUBLIC_KEY = "publicKey"
_KEY_BYTES = 32
_MOST_SIGNATURES = 16
_LONGEST_BASE64 = 2**20
_FROM_URL_SAFE = str.maketrans("-_", "+/")


def sign_run(submission_id: str, run: Run, private: Ed25519PrivateKey) -> str:
    """One line of JSON. The same run and key always give the same line."""
    public = private.public_key()
    envelope = Envelope(statement(submission_id, run), PAYLOAD_TYPE, {})
    signature = envelope.sign(CryptoSigner(private, _for_dsse(public)))
    signature.unrecognized_fields = _carrying(public)
    return json.dumps(envelope.to_dict())


def verify_envelope(row: Mapping[str, object]) -> Receipt:
    """Raises BadRow with the cause. The payload is parsed only once every signature holds."""
    given = Field(row, "the receipt")
    payload_type = given["payloadType"].exactly(PAYLOAD_TYPE)
    envelope = Envelope(_decoded(given["payload"]), payload_type, {})
    signatures = given["signatures"].items(_MOST_SIGNATURES, least=1)
    signers = dict.fromkeys(_check(each, envelope) for each in signatures)
    submission_id, run = read_statement(envelope.payload)
    return Receipt(submission_id, run, tuple(signers), json.dumps(envelope.to_dict()))


def _check(given: Field, envelope: Envelope) -> PublicKey:
    """Add one signature to `envelope`, and return the key that made it."""
    if len(material := _decoded(given[_PUBLIC_KEY])) != _KEY_BYTES:
        raise given[_PUBLIC_KEY].is_not("an Ed25519 public key")
    public = Ed25519PublicKey.from_public_bytes(material)
    key = identify(public)
    if given["keyid"].value != key.id:
        raise given["keyid"].is_not("the id of the key beside it")
    envelope.signatures[key.id] = Signature(key.id, _decoded(given["sig"]).hex(), _carrying(public))
    try:
        envelope.verify([_for_dsse(public)], threshold=1)
    except VerificationError:
        raise BadRow("the signature is broken: the receipt is not as it was signed") from None
    return key


def _for_dsse(public: Ed25519PublicKey) -> SSlibKey:
    return SSlibKey.from_crypto(public, keyid=identify(public).id)


def _carrying(public: Ed25519PublicKey) -> dict[str, str]:
    return {_PUBLIC_KEY: b64encode(public.public_bytes_raw()).decode()}


def _decoded(given: Field) -> bytes:
    """DSSE allows both alphabets. Spare bits must be zero, or a changed byte could go unnoticed."""
    text = given.text(_LONGEST_BASE64).translate(_FROM_URL_SAFE)
    with suppress(ValueError):
        if b64encode(data := b64decode(text)).decode() == text:
            return data
    raise given.is_not("base64")
