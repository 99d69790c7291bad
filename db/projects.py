"""Other people's projects, read from a folder, a git repository or a git URL."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from git import CommandError, Git

from mirror.db.isolated_git import IsolatedGit, git_error
from mirror.values.errors import MirrorError

MAX_FILE_BYTES = 4 * 2**20

_URL = re.compile(r"(?:https?|ssh|git|file)://\S+|\w[\w.-]*@\w[\w.-]*:\S+")
_CREDENTIALS = re.compile(r"(?<=http://)[^/\s]*@|(?<=https://)[^/\s]*@")


@dataclass(frozen=True)
class ProjectTree:
    #: The absolute path, or the URL without credentials.
    location: str
    url: str | None
    commit: str | None
    #: Each wanted file by its path. None stands for one that is too large or cannot be read.
    files: Iterator[tuple[str, bytes | None]]
    #: None for a folder that git does not track.
    git: Git | None = None


@contextmanager
def open_project(
    location: str, revision: str | None, wanted: Callable[[str], bool]
) -> Iterator[ProjectTree]:
    """A repository is read at a commit, whatever its working tree holds. Symlinks are skipped."""
    path, shown = Path(location).expanduser().resolve(), without_credentials(location)
    if is_url(location):
        with TemporaryDirectory() as folder:
            _clone(location, folder)
            with _repository(Path(folder), shown, revision, wanted) as project:
                yield project
    elif not location or not path.is_dir():
        raise MirrorError(f"{shown!r} is neither a folder nor a git URL.")
    elif is_repository(path):
        with _repository(path, str(path), revision, wanted) as project:
            yield project
    elif revision:
        raise MirrorError(f"{shown} is not a git repository, so it has no commit {revision!r}.")
    else:
        yield ProjectTree(str(path), None, None, _folder_files(path, wanted))


@contextmanager
def open_repository(location: str) -> Iterator[tuple[Git, str]]:
    """A repository with its full history, and its remote URL, or its path if it has none."""
    with ExitStack() as stack:
        path = Path(location).resolve()
        if is_url(location):
            path = Path(stack.enter_context(TemporaryDirectory()))
            _clone(location, str(path))
        git = _git_in(path)
        stack.callback(git.clear_cache)
        yield git, _remote(git) or path_text(path)


def is_url(location: str) -> bool:
    return bool(_URL.fullmatch(location))


def is_repository(path: Path) -> bool:
    return (path / ".git").exists() or ((path / "HEAD").is_file() and (path / "objects").is_dir())


def without_credentials(url: str) -> str:
    return _CREDENTIALS.sub("", url)


def path_text(path: Path) -> str:
    """A path as it can be stored and shown, even if it is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _git_in(path: Path) -> Git:
    git = IsolatedGit(path)
    git.set_persistent_git_options(git_dir=".git" if (path / ".git").exists() else ".")
    return git


def _remote(git: Git) -> str | None:
    remote = git.config("--get", "remote.origin.url", with_exceptions=False)
    return without_credentials(remote) if is_url(remote) else None


def _clone(url: str, folder: str) -> None:
    # Not isolated: the user's configuration has the proxies and credentials.
    try:
        Git().clone("--bare", "--quiet", "--", url, folder, env={"GIT_TERMINAL_PROMPT": "0"})
    except CommandError as error:
        raise MirrorError(without_credentials(f"Cannot fetch {url}: {git_error(error)}")) from None


@contextmanager
def _repository(
    path: Path, location: str, revision: str | None, wanted: Callable[[str], bool]
) -> Iterator[ProjectTree]:
    git, revision = _git_in(path), revision or "HEAD"
    try:
        commit = git.rev_parse("--verify", "--end-of-options", f"{revision}^{{commit}}")
        listing = git.ls_tree("-r", "-z", "--long", commit, stdout_as_string=False)
    except (CommandError, ValueError) as error:
        raise MirrorError(f"{location} has no commit {revision!r} that can be read.") from error
    try:
        yield ProjectTree(location, _remote(git), commit, _tree_files(git, listing, wanted), git)
    finally:
        git.clear_cache()


def read_object(git: Git, git_object: str, limit: int) -> bytes | None:
    """None if the object is over the limit, or this copy of the repository lacks it."""
    try:
        is_small = git.get_object_header(git_object)[2] <= limit
        return git.get_object_data(git_object)[3] if is_small else None
    except ValueError:
        return None


def _tree_files(
    git: Git, listing: bytes, wanted: Callable[[str], bool]
) -> Iterator[tuple[str, bytes | None]]:
    for entry in listing.decode(errors="backslashreplace").split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        mode, _, git_object, size = details.split()
        if mode.startswith("100") and wanted(path):
            # A partial copy of a repository lists files that it lacks, with no size.
            is_readable = size.isdigit() and int(size) <= MAX_FILE_BYTES
            yield path, git.get_object_data(git_object)[3] if is_readable else None


def _folder_files(root: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes | None]]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for file in (Path(folder, name) for name in names):
            path = path_text(file.relative_to(root))
            if wanted(path) and file.is_file() and not file.is_symlink():
                is_readable = os.access(file, os.R_OK) and file.stat().st_size <= MAX_FILE_BYTES
                yield path, file.read_bytes() if is_readable else None
