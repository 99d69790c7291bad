"""Writes files safely: output that is complete or absent, and secrets that only we can read."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mirror.output.staging import staging_folder
from mirror.values.errors import MirrorError

STANDARD_OUTPUT = "-"


@contextmanager
def open_output(destination: str) -> Iterator[BinaryIO]:
    """A file is renamed into place when it is complete, so a partial one is never left behind."""
    if destination == STANDARD_OUTPUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    path = Path(destination)
    try:
        # A rename would replace a pipe or a device with a regular file.
        in_place = path.exists() and not path.is_file()
        with path.open("wb") if in_place else _replacing(Path(os.path.realpath(path))) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MirrorError(f"Cannot write {destination}: {error.strerror or error}.") from error


def write_private_file(path: Path, content: bytes, *, if_exists: str) -> None:
    """Create a file that only its owner can read. `if_exists` is the error if there is one."""
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except FileExistsError:
        raise MirrorError(if_exists) from None
    except OSError as error:
        raise MirrorError(f"Cannot write {path}: {error.strerror}.") from error


def refuse_inside_store(destination: str, home: Path) -> None:
    path = Path(os.path.realpath(destination))
    if destination != STANDARD_OUTPUT and path.is_relative_to(home.resolve()):
        raise MirrorError(f"{destination} is inside the store. Choose a path outside {home}.")


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    with staging_folder(path.parent) as folder:
        partial = folder / "partial"
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
