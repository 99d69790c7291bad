"""A source's text, apart from how it was saved."""

import codecs
import hashlib


def plain(source: bytes) -> bytes:
    """The source without a byte order mark, and with LF for each line ending."""
    source = source.removeprefix(codecs.BOM_UTF8)
    return source.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in source else source


def text_hash(source: bytes) -> int:
    """Negative, so that it can share an index with the hashes of a sketch."""
    digest = hashlib.sha256(plain(source).rstrip(b"\n")).digest()
    return ~(int.from_bytes(digest[:8]) >> 1)
