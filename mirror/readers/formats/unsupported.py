"""Formats that are recognised only to tell the user how to convert the file."""

import codecs
import re
import tarfile

from mirror.readers.formats.interface import Format, OpenFile
from mirror.readers.records import Rows
from mirror.values.errors import MirrorError

#: How such files are named. In a folder they are skipped.
SUFFIXES = (
    *(".ipynb", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.zst", ".7z", ".rar", ".bz2", ".xz"),
    *(".lz4", ".xlsx", ".xls", ".arrow", ".feather", ".orc", ".avro", ".pkl"),
)
_AS_TABLE = "Save its rows as Parquet or JSON Lines"
_ADVICE = {
    (b"PK\x03\x04",): "is a zip archive or a workbook. Extract it, or save it as CSV",
    (b"\xd0\xcf\x11\xe0",): "is an Excel workbook. Save it as CSV",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"!<arch>\n"): "is a 7z, RAR or ar archive. Extract it",
    (b"BZh", b"\xfd7zXZ"): "is compressed with bzip2 or xz. Decompress it",
    (b"\x04\x22\x4d\x18",): "is compressed with LZ4. Decompress it",
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd"): "is compressed twice. Decompress it",
    (b"ARROW1", b"\xff\xff\xff\xff"): f"is an Arrow or Feather file. {_AS_TABLE}",
    (b"Obj\x01",): f"is an Avro file. {_AS_TABLE}",
    (b"SQLite format 3\0",): f"is a SQLite database. {_AS_TABLE}",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): f"is a pickle. {_AS_TABLE}",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is UTF-16 text. Save it as UTF-8",
    (b"version https://git-lfs",): "is only a Git LFS pointer. Fetch it with `git lfs pull`",
}
_NOTEBOOK_START = re.compile(rb'\{\s*"(?:cells|metadata|nbformat|nbformat_minor)"\s*:')
_NOTEBOOK_KEY = re.compile(rb'"(?:cell_type|nbformat)":')
# Text may be padded with NUL, but not this early.
_BINARY_START = re.compile(rb'(?!PAR1)(?:[^{\["\n\0][^,;|\0]{0,63})?\0')


def _advice(file: OpenFile) -> str | None:
    if _is_tar(file.stream.peek()[: tarfile.BLOCKSIZE]):
        return "is a tar archive. Extract it with `tar -xf`"
    is_notebook = _NOTEBOOK_START.match(file.text) and _NOTEBOOK_KEY.search(file.text)
    if is_notebook or file.has_suffix(".ipynb"):
        return "is a Jupyter notebook. Save the kernel's cells as a .py or .cu file"
    for magic, advice in _ADVICE.items():
        if file.text.startswith(magic):
            return advice
    if _BINARY_START.match(file.text):
        return f"is neither Parquet nor UTF-8 text. {_AS_TABLE}"
    return None


def _is_tar(block: bytes) -> bool:
    """By the checksum of its first header, since the oldest form has no magic number."""
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def _refuse(file: OpenFile) -> Rows:
    raise MirrorError(f"{file.name} {_advice(file)}, and import it again.")


FORMAT = Format(matches=lambda file: _advice(file) is not None, read=_refuse)
