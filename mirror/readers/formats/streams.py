"""A file's bytes, unpacked if they are gzip or zstd."""

import gzip
import sys
import zlib
from io import BufferedIOBase, BufferedReader, RawIOBase
from typing import TYPE_CHECKING

from mirror.readers.records import BadRow

if TYPE_CHECKING:
    from typing_extensions import Buffer

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RATIO = 1000
#: A small file may pack as tightly as it likes.
FREE_BYTES = 128 * 2**20

# Lines run to megabytes, and the default buffer would take a system call for each 8 KiB.
_BUFFER_BYTES = 2**20
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
# pzstd opens its files with a frame that readers skip.
_SKIPPABLE_ZSTD = b"\x50\x2a\x4d\x18"


class Counted(RawIOBase):
    """Counts what is read, since a pipe cannot tell."""

    def __init__(self, file: BufferedIOBase) -> None:
        self._file = file
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "Buffer") -> int:
        self.count += (size := self._file.readinto(buffer))
        return size


def unpacked(file: Counted) -> BufferedReader:
    """Reading it raises BadRow where the packing is damaged, or is a bomb."""
    stream: BufferedReader = BufferedReader(file, _BUFFER_BYTES)
    start = stream.peek()
    if start.startswith(_GZIP):
        return BufferedReader(_Unpacked(gzip.GzipFile(fileobj=stream), file), _BUFFER_BYTES)
    if start.startswith((_ZSTD, _SKIPPABLE_ZSTD)):
        return BufferedReader(_Unpacked(zstd.ZstdFile(stream), file), _BUFFER_BYTES)
    return stream


def refuse_bomb(size: int, packed_size: int, advice: str) -> None:
    if size > FREE_BYTES + MAX_RATIO * packed_size:
        raise BadRow(
            f"the file unpacks to over {MAX_RATIO:,} times its size. If that is right, {advice}"
        )


class _Unpacked(RawIOBase):
    def __init__(self, file: BufferedIOBase, packed: Counted) -> None:
        self._file, self._packed = file, packed
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "Buffer") -> int:
        try:
            # One step at a time, so that all that comes before a break is delivered.
            self._count += (size := self._file.readinto1(buffer))
        except EOFError:
            raise BadRow("the compressed file is cut short") from None
        except (gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
            raise BadRow(f"the compressed file is damaged ({error})") from None
        refuse_bomb(self._count, self._packed.count, "unpack it first")
        return size
