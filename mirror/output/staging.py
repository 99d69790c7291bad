"""Output is written in a hidden folder beside its destination, and moved there when complete."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mirror.values.errors import MirrorError

_STAGED = f".mirror-{'[0-9a-f]' * 8}.partial"


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """A new folder, which is deleted afterwards. So are any that killed commands left here."""
    for leftover in parent.glob(_STAGED):
        with suppress(OSError), opened(leftover) as descriptor:
            # The operating system drops the lock when its holder dies.
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _delete(leftover)
    while True:
        folder = parent / f".mirror-{secrets.token_hex(4)}.partial"
        folder.mkdir()
        with ExitStack() as stack:
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            with suppress(OSError):  # Where folders cannot be locked, none is deleted either.
                fcntl.flock(stack.enter_context(opened(folder)), fcntl.LOCK_EX)
            # Until it was locked, another command could take it for a leftover.
            if folder.exists():
                yield folder
                return


def is_staged(path: Path) -> bool:
    return path.match(_STAGED)


def create_files(contents: Mapping[str, bytes], folder: Path) -> None:
    """Write all these files or none, and replace nothing. They appear in the order given."""
    try:
        for path in (folder / name for name in contents):
            if os.path.lexists(path):
                raise MirrorError(f"{path} exists already. Name a new folder.")
        target = Path(os.path.realpath(folder))
        parent = next(path for path in (target, *target.parents) if path.exists())
        paths = [(target / name).relative_to(parent) for name in contents]
        with staging_folder(parent) as staged:
            for path, content in zip(paths, contents.values(), strict=True):
                (staged / path).parent.mkdir(parents=True, exist_ok=True)
                (staged / path).write_bytes(content)
            _move([*dict.fromkeys(_new_part(parent, path) for path in paths)], staged, parent)
    except OSError as error:
        raise MirrorError(f"Cannot write to the folder {folder}: {error.strerror}.") from error


def _new_part(parent: Path, path: Path) -> Path:
    """The outermost part of `path` that is missing, so that a new folder takes one rename."""
    return next((part for part in reversed(path.parents) if not (parent / part).exists()), path)


def _move(paths: list[Path], staged: Path, parent: Path) -> None:
    with ExitStack() as undo:
        for path in paths:
            (staged / path).rename(parent / path)
            undo.callback((parent / path).rename, staged / path)
        undo.pop_all()


@contextmanager
def opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _delete(path: Path) -> None:
    """An earlier release staged a file where this one stages a folder."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
