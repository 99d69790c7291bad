"""Signs that a source holds content which cannot be read as text."""

import re
from collections.abc import Iterable

from mirror.analyzers.licenses.keywords import Keywords
from mirror.analyzers.licenses.lexer import Token, TokenKind

#: Each pattern below contains one of these.
KEYWORDS = (
    *("b16decode", "b32decode", "b64decode", "85decode", "decodebytes", "unhexlify", "a2b_"),
    *(".fromhex", "codecs.decode", "decompress", "zipfile", "gzip.open", "lzma.open", "bz2.open"),
    *("tarfile.open", "marshal.loads", "pickle.loads", r"\x7felf", r"\x7f\x45", "0x7f,0x45"),
    "f0vmrg",
)
has_keyword = Keywords(KEYWORDS).occur_in
_DECODER = re.compile(
    r"(?:b(?:16|32|64|85)|[az]85)decode\b|\b(?:decodebytes|unhexlify|a2b_(?:base64|hex))\b"
    r"|\b(?:bytes|bytearray)\.fromhex\b|(?:(?<=\.)|(?<=import ))decompress(?:obj)?\b"
    r"|\b(?:Z|Gz)ipFile\b|\b(?:tarfile|gzip|lzma|bz2)\.open\b|\b(?:marshal|pickle)\.loads\b"
    r"|\bcodecs\.decode\b"
)
# The first bytes of an ELF file, such as a cubin: escaped, as an array, and in base64.
_BINARY = re.compile(r"\\x7[fF](?:ELF|\\x45\\x4[cC]).{16}|0x7[fF], ?0x45, ?0x4[cC]|\bf0VMRg")


def first_payload(tokens: Iterable[Token]) -> tuple[int, str] | None:
    """The line of the first sign, and what it shows."""
    for token in tokens:
        # A string may be an f-string, or Python that the file goes on to run.
        if token.kind is TokenKind.COMMENT or not has_keyword(token.text):
            continue
        if sign := _DECODER.search(token.text):
            what = f"decodes a payload with {sign[0]}"
        elif sign := _BINARY.search(token.text):
            what = "holds a compiled program"
        else:
            continue
        return token.line + token.text.count("\n", 0, sign.start()), what
    return None
