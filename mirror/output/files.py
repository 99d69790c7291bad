"""Writes files so that half of one is never taken for the whole."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mirror.values.errors import MirrorError

STANDARD_OUTPUT = "-"


@contextmanager
def open_output(destination: str) -> Iterator[BinaryIO]:
    """A file gets its name only once it is whole, so half an export never passes for one."""
    if destination == STANDARD_OUTPUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    path = Path(destination)
    try:
        # A rename would put a file in the place of a pipe or a device.
        in_place = path.exists() and not path.is_file()
        with path.open("wb") if in_place else _replacing(Path(os.path.realpath(path))) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MirrorError(f"Cannot write {destination}: {error.strerror or error}.") from error


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".mirror-{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
