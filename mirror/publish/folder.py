"""Puts a site in its folder, in place of the one before. A list of its files says what is ours."""

import fcntl
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from mirror.output.staging import is_staged, opened, staging_folder
from mirror.publish import layout
from mirror.values.errors import MirrorError

MANIFEST = "published-files.txt"

_HEADING = "# `mirror publish` wrote these files, and replaces or removes them when it runs again."
#: A folder with only these is as good as empty, such as a new branch for a host's pages.
_HARMLESS = (".git", ".gitkeep", ".nojekyll", ".DS_Store", "CNAME")

#: A path in the site, and its content.
File = tuple[str, bytes]


def replace_site(folder: Path, files: Iterable[File]) -> int:
    """Nothing changes until all `files` are made. Returns how many stale ones were removed."""
    try:
        if folder.exists() and not folder.is_dir():
            raise MirrorError(f"{folder} is a file, and not a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            earlier = _earlier_files(folder)
            with staging_folder(folder) as staged:
                names = [_stage(staged, *file) for file in files]
                _require_ours(folder, earlier, names)
                # Listed before they are moved, so that a kill leaves no file that is not listed.
                _write_manifest(folder, staged, {*earlier, *names})
                removed = sum(_remove(folder, name) for name in earlier.difference(names))
                for name in names:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (staged / name).replace(folder / name)
                _write_manifest(folder, staged, names)
                return removed
    except OSError as error:
        raise MirrorError(f"Cannot publish to {folder}: {error.strerror or error}.") from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with opened(folder.resolve()) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MirrorError(f"Another command is publishing to {folder}. Wait for it.") from None
        except OSError:
            pass  # Some file systems cannot lock a folder.
        yield


def _earlier_files(folder: Path) -> set[str]:
    manifest = folder / MANIFEST
    lines = manifest.read_text("ascii", "replace").splitlines() if manifest.is_file() else []
    if lines[:1] == [_HEADING]:
        # The folder may be a repository that others can write to, so the list is not trusted.
        return {name for name in lines[1:] if layout.PATH.fullmatch(name)}
    for path in sorted(folder.iterdir()):
        if path.name not in _HARMLESS and not is_staged(path):
            raise MirrorError(
                f"{folder} holds {path.name}, and is no site that `mirror publish` wrote. "
                "Name a new or empty folder."
            )
    return set()


def _stage(staged: Path, name: str, content: bytes) -> str:
    assert layout.PATH.fullmatch(name), name
    (staged / name).parent.mkdir(parents=True, exist_ok=True)
    (staged / name).write_bytes(content)
    return name


def _require_ours(folder: Path, earlier: set[str], names: Collection[str]) -> None:
    """Through a link, files would be written or removed outside the folder."""
    parents = {parent for name in (*earlier, *names) for parent in _parents(folder, name)}
    foreign = [path for path in parents if path.is_symlink() or path.is_file()]
    for name in names:
        if os.path.lexists(path := folder / name) and (name not in earlier or path.is_dir()):
            foreign.append(path)
    if foreign:
        raise MirrorError(
            f"{min(foreign)} is in the way, and `mirror publish` did not write it. "
            "The site is unchanged. Move that, and publish again."
        )


def _write_manifest(folder: Path, staged: Path, names: Iterable[str]) -> None:
    with (staged / MANIFEST).open("w", encoding="ascii") as file:
        file.writelines(f"{line}\n" for line in (_HEADING, *sorted(names)))
        file.flush()
        os.fsync(file.fileno())
    (staged / MANIFEST).replace(folder / MANIFEST)


def _remove(folder: Path, name: str) -> bool:
    """Also the folders that this leaves empty."""
    path = folder / name
    if is_there := path.is_file() or path.is_symlink():
        path.unlink()
    for parent in _parents(folder, name):
        with suppress(OSError):
            parent.rmdir()
    return is_there


def _parents(folder: Path, name: str) -> list[Path]:
    """The innermost first, and without `folder` itself."""
    return [folder / parent for parent in PurePosixPath(name).parents[:-1]]
