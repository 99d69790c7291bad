"""Formats that are recognised only to tell the user how to convert the file."""

import codecs

from mirror.readers.formats.interface import Format, OpenFile
from mirror.readers.records import Rows
from mirror.values.errors import MirrorError

_ADVICE = {
    (b"PK\x03\x04",): "is a zip archive or a workbook. Extract it, or save it as CSV",
    (b"BZh", b"\xfd7zXZ"): "is compressed with bzip2 or xz. Decompress it",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is UTF-16 text. Save it as UTF-8",
    (b"version https://git-lfs",): "is only a Git LFS pointer. Fetch it with `git lfs pull`",
}


def _advice(file: OpenFile) -> str | None:
    return next((advice for magic, advice in _ADVICE.items() if file.text.startswith(magic)), None)


def _refuse(file: OpenFile) -> Rows:
    raise MirrorError(f"{file.name} {_advice(file)}, and import it again.")


FORMAT = Format(matches=lambda file: _advice(file) is not None, read=_refuse)
