"""A file's bytes, decompressed if they are gzip or zstd."""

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
#: Up to this decompressed size, any ratio is allowed.
FREE_BYTES = 128 * 2**20

# Lines run to megabytes, and the default buffer would take a system call for each 8 KiB.
_BUFFER_BYTES = 2**20
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
# pzstd opens its files with a frame that readers skip.
_SKIPPABLE_ZSTD = b"\x50\x2a\x4d\x18"


class CountingReader(RawIOBase):
    """Counts the bytes read, because a pipe has no position to ask for."""

    def __init__(self, file: BufferedIOBase) -> None:
        self._file = file
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "Buffer") -> int:
        self.count += (size := self._file.readinto(buffer))
        return size


def decompressed(file: CountingReader) -> BufferedReader:
    """Reading the result raises BadRow if the compressed data is damaged or expands too much."""
    stream: BufferedReader = BufferedReader(file, _BUFFER_BYTES)
    start = stream.peek()
    if not start.startswith((_GZIP, _ZSTD, _SKIPPABLE_ZSTD)):
        return stream
    content = gzip.GzipFile(fileobj=stream) if start.startswith(_GZIP) else zstd.ZstdFile(stream)
    return BufferedReader(_Decompressor(content, file), _BUFFER_BYTES)


def check_compression_ratio(size: int, compressed_size: int, advice: str) -> None:
    if size > FREE_BYTES + MAX_RATIO * compressed_size:
        raise BadRow(
            f"the file expands to over {MAX_RATIO:,} times its size. If you expect that, {advice}"
        )


class _Decompressor(RawIOBase):
    def __init__(self, file: BufferedIOBase, compressed: CountingReader) -> None:
        self._file, self._compressed = file, compressed
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "Buffer") -> int:
        try:
            # One read at a time, so that everything before the damage is still delivered.
            self._count += (size := self._file.readinto1(buffer))
        except EOFError:
            raise BadRow("the compressed file is cut short") from None
        except (gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
            raise BadRow(f"the compressed file is damaged ({error})") from None
        check_compression_ratio(self._count, self._compressed.count, "decompress it first")
        return size
