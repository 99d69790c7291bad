"""Ed25519 keys as PEM files, and the id that is derived from a key."""

import hashlib
import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
    load_pem_public_key,
)

from mirror.output.files import write_private_file
from mirror.readers.cells.code import read_start
from mirror.values.errors import MirrorError
from mirror.values.receipts import PublicKey

_MOST_BYTES = 2**16
_HOW_TO_SHOW = "Ask its owner for the output of `mirror key show`."


def identify(key: Ed25519PublicKey) -> PublicKey:
    der = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    pem = key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    return PublicKey(hashlib.sha256(der).hexdigest(), pem.decode())


def create_private_key(path: Path) -> Ed25519PrivateKey:
    key = Ed25519PrivateKey.generate()
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    refusal = f"This store has a key already (see `mirror key show`). To replace it, remove {path}."
    write_private_file(path, pem, if_exists=refusal)
    return key


def read_private_key(path: Path) -> Ed25519PrivateKey:
    if not os.path.lexists(path):
        raise MirrorError(f"The store at {path.parent} has no key. Make one with `mirror key new`.")
    try:
        key = load_pem_private_key(_read(path), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise MirrorError(
            f"{path} is not an unencrypted Ed25519 key in PEM. Restore it, or remove it and "
            "run `mirror key new`."
        )
    return key


def read_public_key(path: Path) -> PublicKey:
    data = _read(path)
    if b"PRIVATE KEY" in data:
        raise MirrorError(f"{path} holds a private key, which must stay secret. {_HOW_TO_SHOW}")
    # The library would load the first key and silently ignore the others.
    if data.count(b"-----BEGIN") > 1:
        raise MirrorError(f"{path} holds several keys. Put each key in a separate file.")
    try:
        key = load_pem_public_key(data)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise MirrorError(f"{path} is not an Ed25519 public key in PEM (UTF-8). {_HOW_TO_SHOW}")
    return identify(key)


def _read(path: Path) -> bytes:
    data = read_start(path, _MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise MirrorError(f"{path} is too large to be a key.")
    return data
