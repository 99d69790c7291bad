"""Content that cannot be read as it stands: encoded strings, and the code that unpacks them."""

import binascii
import re
import string
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from mirror.analyzers.licenses.keywords import Keywords
from mirror.analyzers.licenses.lexer import Token, TokenKind

#: Each pattern below contains one of these.
KEYWORDS = (
    *("b16decode", "b32decode", "b64decode", "85decode", "decodebytes", "unhexlify", "a2b_"),
    *(".fromhex", "codecs.decode", "decompress", "zipfile", "gzip.open", "lzma.open", "bz2.open"),
    *("tarfile.open", "marshal.loads", "pickle.loads", r"\x7felf", r"\x7f\x45", "0x7f,0x45"),
    *("f0vmrg", "base64", "unpack_archive", "exec("),
)
SEARCH = Keywords(KEYWORDS)
_DECODER = re.compile(
    r"(?:b(?:16|32|64|85)|[az]85)decode\b|\b(?:decodebytes|unhexlify|a2b_(?:base64|hex))\b"
    r"|\b(?:bytes|bytearray)\.fromhex\b|(?:(?<=\.)|(?<=import ))decompress(?:obj)?\b"
    r"|\b(?:Z|Gz)ipFile\b|\b(?:tarfile|gzip|lzma|bz2)\.open\b|\b(?:marshal|pickle)\.loads\b"
    r"|\b(?:codecs|base64)\.decode\b|(?<=getattr\()base64\b|\bunpack_archive\b"
    r"|\bexec(?=\(.{0,200}(?:\bbytes\(|\bchr\b|\.decode\(|\[::-1\]))"
)
# The first bytes of an ELF file, such as a cubin: escaped, as an array, and in base64.
_BINARY = re.compile(r"\\x7[fF](?:ELF|\\x45\\x4[cC]).{16}|0x7[fF], ?0x45, ?0x4[cC]|\bf0VMRg")

#: Base64 is wrapped at 64 columns or more, and no word or identifier is this long.
_RUN = 60
_ALPHABET = (string.ascii_letters + string.digits + "+/").encode()
_IN_ALPHABET = bytes(byte in _ALPHABET for byte in range(256))
_ENCODED = re.compile(rf"[A-Za-z0-9+/]{{{_RUN},}}+(?:(?:\s|\\n?)*+[A-Za-z0-9+/]++)*+={{0,2}}")
_GAPS = re.compile(r"\s|\\n?")
#: Without a decoder in sight, anything shorter may be a digest or a key.
_MIN_UNEXPLAINED = 400
_MAX_EXPANSION = 20


class Encoded(NamedTuple):
    line: int
    end_line: int
    #: Base64 or hexadecimal, without its line breaks.
    characters: str


def may_hold_encoded(source: bytes) -> bool:
    """A quick test for a long run of base64 characters. A divider made of slashes is not one."""
    return b"\1" * _RUN in source.replace(b"////", b" ").translate(_IN_ALPHABET)


def encoded_strings(tokens: Iterable[Token]) -> Iterator[Encoded]:
    """The strings, or runs of adjacent strings, that hold nothing but an encoding."""
    run: list[Token] = []
    for token in tokens:
        if token.kind is TokenKind.STRING:
            run.append(token)
        elif run and token.text.strip(" \t\n\\+bBrR"):
            yield from _encoded(run)
            run = []
    yield from _encoded(run)


def _encoded(run: list[Token]) -> Iterator[Encoded]:
    text = "".join(token.text for token in run).strip("\\ \t\n").removesuffix("\\n")
    if _ENCODED.fullmatch(text):
        end_line = run[-1].line + run[-1].text.count("\n")
        yield Encoded(run[0].line, end_line, _GAPS.sub("", text))


def decoded_text(encoded: Encoded) -> str | None:
    """The text in a base64 string, deflated or not. None for anything else."""
    try:
        content = binascii.a2b_base64(encoded.characters)
        with suppress(zlib.error):
            # 32 more window bits make zlib accept a gzip header too.
            inflater = zlib.decompressobj(zlib.MAX_WBITS + 32)
            content = inflater.decompress(content, _MAX_EXPANSION * len(content))
        return content.decode()
    except ValueError:
        return None


def first_sign(tokens: Iterable[Token], strings: Iterable[Encoded]) -> tuple[int, str] | None:
    """The line of the first sign of a payload, and what it shows."""
    for token in tokens:
        # A string may be an f-string, or Python that the file goes on to run.
        if token.kind is TokenKind.COMMENT or not SEARCH.occur_in(token.text):
            continue
        if sign := _DECODER.search(token.text):
            what = f"decodes a payload with {sign[0]}"
        elif sign := _BINARY.search(token.text):
            what = "holds a compiled program"
        else:
            continue
        return token.line + token.text.count("\n", 0, sign.start()), what
    for line, _, characters in strings:
        if len(characters) >= _MIN_UNEXPLAINED:
            return line, f"holds {len(characters):,} encoded characters"
    return None
