"""The key workflows: make this store's key, and trust or revoke those of other runners."""

import os
from contextlib import closing
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from mirror.db.keys import PRIVATE_KEY
from mirror.db.store import Store
from mirror.receipts.key_files import (
    create_private_key,
    identify,
    read_private_key,
    read_public_key,
)
from mirror.values.errors import MirrorError
from mirror.values.receipts import Key, PublicKey, Trust

_LONGEST_NAME = 60
_FEWEST_DIGITS = 12


def new_key(home: Path) -> Key:
    with closing(Store.open_or_create(home)) as store:
        return adopt(store, create_private_key(store.keys.private_path))


def own_key(home: Path) -> Key:
    private = read_private_key(home / PRIVATE_KEY)
    with closing(Store.open_or_create(home)) as store:
        return adopt(store, private)


def adopt(store: Store, private: Ed25519PrivateKey) -> Key:
    """The file decides which key is the store's, since it may have been brought from elsewhere."""
    public = identify(private.public_key())
    store.keys.adopt(public)
    return store.keys.get(public.id)


def trust(home: Path, path: Path, name: str | None) -> Key:
    if name is not None and not (0 < len(name.strip()) <= _LONGEST_NAME and name.isprintable()):
        raise MirrorError(f"A key's name must be 1 to {_LONGEST_NAME} printable characters.")
    public = read_public_key(path)
    with closing(Store.open_or_create(home)) as store:
        store.keys.set_trust(public, Trust.TRUSTED, name and name.strip())
        return store.keys.get(public.id)


def revoke(store: Store, reference: str) -> Key:
    public = _resolve(store, reference)
    store.keys.set_trust(public, Trust.REVOKED)
    return store.keys.get(public.id)


def _resolve(store: Store, reference: str) -> PublicKey:
    digits = reference.lower() if len(reference) >= _FEWEST_DIGITS else None
    found = [
        key
        for key in store.keys.all()
        if key.name == reference or (digits and key.id.startswith(digits))
    ]
    if len(found) > 1:
        ids = ", ".join(key.id for key in found)
        raise MirrorError(f"{reference!r} is ambiguous. Give one of these ids: {ids}.")
    if found:
        return PublicKey(found[0].id, found[0].public_key)
    if os.path.lexists(reference):
        return read_public_key(Path(reference))
    raise MirrorError(
        f"No key matches {reference!r}. Give a name from `mirror key list`, at least "
        f"{_FEWEST_DIGITS} digits of an id, or a public key's file."
    )
