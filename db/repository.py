"""The bare git repository that holds every source."""

import hashlib
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Self

from mirror.db.layout import REPAIR_ADVICE
from mirror.values.errors import CannotRunError, DamagedError, MirrorError

FILE_NAME = "submission.py"

_PARTS_AT_ONCE = 600
# What a killed `fast-import` or `gc` leaves behind. A stray lock would block that ref for ever.
_LEFTOVERS = (
    "*.lock",
    "refs/heads/*.lock",
    "objects/pack/tmp_*",
    "objects/pack/.tmp-*",
    "objects/pack/*.keep",
    "fast_import_crash_*",
    "gc.pid",
)


@dataclass(frozen=True)
class Commit:
    git_object: str
    author: str | None
    submitted: datetime | None
    message: str


def object_name(content: bytes, kind: bytes = b"blob") -> str:
    return _name(kind, content)


def last_commit(commits: Iterable[Commit]) -> str | None:
    """The id that `write_histories` gives the last commit. It depends on all the earlier ones."""
    last = None
    for commit in commits:
        parent = f"parent {last}\n" if last else ""
        header = f"tree {_tree(commit.git_object)}\n{parent}"
        people = f"author {_signature(commit)}\ncommitter {_signature(commit)}\n"
        last = _name(b"commit", f"{header}{people}\n{_printable(commit.message)}\n".encode())
    return last


def ref_name(history: str) -> str:
    return f"refs/heads/{history}"


def require_git() -> None:
    """Call it before importing a module that uses GitPython, which looks for git as it loads."""
    try:
        import git  # noqa: F401
    except ImportError as error:
        raise CannotRunError(
            "Sources are kept in git, and no working `git` is on the PATH. Install git."
        ) from error


class Repository:
    def __init__(self, path: Path) -> None:
        require_git()
        from mirror.db.isolated_git import IsolatedGit

        self._path = path
        self._git = IsolatedGit(path)
        if (path / "HEAD").is_file():
            try:
                # Git needs these two even while they are empty, and some backups drop them.
                for name in ("refs", "objects"):
                    if not (path / name).is_dir():
                        (path / name).mkdir(exist_ok=True)
            except OSError:
                self._stand_in = TemporaryDirectory(prefix="mirror-")
                self._git = IsolatedGit(_linked(Path(self._stand_in.name), path.iterdir()))

    @classmethod
    def view(cls, path: Path, objects: Path) -> Self:
        """A new repository with no refs, which reads the objects of another."""
        path.mkdir()
        return cls(_linked(path, [objects]))

    def require_folder(self) -> None:
        if not self._path.is_dir():
            raise DamagedError(f"The store is damaged: {self._path} is missing. {REPAIR_ADVICE}")

    def create(self) -> None:
        self._path.mkdir(exist_ok=True)
        self.sweep()
        with self._explained():
            self._git.init(bare=True, template="", object_format="sha1")
            # Git syncs packs to disk, but not loose objects.
            self._git.config("fastimport.unpackLimit", "0")
            # Deltas save nearly all the space, so zlib need not try hard.
            self._git.config("pack.compression", "1")

    def sweep(self) -> None:
        """Clear up after a killed writer. Only the holder of the store's lock may call this."""
        for pattern in _LEFTOVERS:
            for leftover in self._path.glob(pattern):
                leftover.unlink(missing_ok=True)

    def read(self, git_object: str) -> bytes:
        return self.read_object(git_object)[1]

    def read_object(self, git_object: str) -> tuple[bytes, bytes]:
        """Its kind and its content."""
        try:
            with self._explained():
                self._drop_dead_reader()
                # Git would wait for more after a line break, or answer twice.
                _, kind, _, content = self._git.get_object_data(_printable(git_object))
        except (ValueError, BrokenPipeError) as error:
            # Unless it answered "missing", the reader may have died, and the next needs a new one.
            if f"{git_object} missing" not in str(error):
                self.close()
            raise DamagedError(
                f"{self._path} is damaged: it has no object {git_object}. {REPAIR_ADVICE}"
            ) from error
        return kind if isinstance(kind, bytes) else kind.encode(), content

    def _drop_dead_reader(self) -> None:
        """Ctrl-C ends the waiting git process too, and that says nothing of the repository."""
        if (reader := self._git.cat_file_all) and reader.poll() is not None:
            self.close()

    def add_blobs(self, contents: Iterable[bytes]) -> None:
        """Each blob is stored as a change to the one before, so put similar ones together."""
        # Large writes let this thread run for long stretches without the GIL.
        self._fast_import(_joined(part for content in contents for part in _blob(content)))

    def write_histories(self, histories: Iterable[tuple[str, Iterable[Commit]]]) -> None:
        """Make each history's ref hold exactly these commits. The same facts give the same ids."""
        self._fast_import(
            command for history, commits in histories for command in _commands(history, commits)
        )

    def refs(self) -> dict[str, str]:
        """Each ref with the id that it holds."""
        with self._explained():
            listing: str = self._git.for_each_ref("--format=%(refname) %(objectname)")
        return dict(line.split() for line in listing.splitlines())

    def has(self, git_object: str) -> bool:
        with self._explained():
            status, _, _ = self._git.cat_file(
                "-e", git_object, with_extended_output=True, with_exceptions=False
            )
        return bool(status == 0)

    def reachable(self) -> set[str]:
        """The objects that the refs lead to."""
        with self._explained():
            return set(self._git.rev_list("--objects", "--all", "--no-object-names").split())

    def lacking(self, git_objects: Iterable[str]) -> set[str]:
        """Those of these that git cannot find as a blob. It checks no content."""
        wanted = set(git_objects)
        with self._explained(), TemporaryFile(buffering=0) as names:
            names.write("".join(f"{_printable(name)}\n" for name in wanted).encode())
            names.seek(0)
            found: str = self._git.cat_file(
                "--batch-check=%(objectname) %(objecttype)", istream=names, with_exceptions=False
            )
        return wanted - {line.removesuffix(" blob") for line in found.splitlines()}

    def unreachable_blobs(self) -> dict[str, bool]:
        """Those that no ref leads to, each with whether a history has ever held it."""
        # `fsck --unreachable` lists nothing once the last ref is gone.
        reachable = self.reachable()
        unreachable = {name for name in self.object_names() if name not in reachable}
        blobs = unreachable - self.lacking(unreachable) if unreachable else ()
        return {blob: _tree(blob) in unreachable for blob in sorted(blobs)}

    def object_names(self) -> list[str]:
        """In the order stored. If git meets damage, those that it gave until then."""
        with self._explained():
            listing: str = self._git.cat_file(
                *("--batch-all-objects", "--unordered", "--batch-check=%(objectname)"),
                with_exceptions=False,
            )
        return listing.split()

    def add_pack(self, pack: Path) -> bool:
        """Take what can be read of another repository's pack. Returns whether that was all."""
        with self._explained(), pack.open("rb", buffering=0) as file:
            status, _, _ = self._git.index_pack(
                "--stdin", istream=file, with_extended_output=True, with_exceptions=False
            )
            if status:
                file.seek(0)
                self._git.unpack_objects("-q", "-r", istream=file, with_exceptions=False)
        return not status

    def drop_unreachable(self) -> None:
        """Rewrite the packs without the objects that no ref reaches."""
        self.close()
        self.sweep()
        with self._explained():
            self._git.reflog("expire", "--expire=now", "--all")
            self._git.gc("--quiet", "--prune=now")

    def check(self) -> list[str]:
        """The errors that `git fsck` finds in the packs and objects."""
        with self._explained():
            status, output, errors = self._git.fsck(
                "--full", "--no-dangling", with_extended_output=True, with_exceptions=False
            )
        lines = f"{errors}\n{output}".splitlines() if status else []
        # Git passes over these in silence, so their texts would outlast a takedown.
        lines += (
            f"{pack.name} has no index"
            for pack in sorted(self._path.glob("objects/pack/pack-*.pack"))
            if not pack.with_suffix(".idx").exists()
        )
        return [line for line in lines if line and not line.startswith("notice:")]

    def close(self) -> None:
        self._git.clear_cache()

    def _fast_import(self, commands: Iterable[bytes]) -> None:
        with self._explained():
            # With --done, a stream that breaks off moves no ref.
            process = self._git.fast_import(
                "--quiet", "--force", "--done", as_process=True, istream=subprocess.PIPE
            )
            # If git dies, `wait` has its reason.
            with suppress(BrokenPipeError), process.stdin as stream:
                stream.writelines(commands)
                stream.write(b"done\n")
            process.wait()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from git import CommandError

        from mirror.db.isolated_git import git_error

        # GitPython would run in the current folder instead.
        self.require_folder()
        try:
            yield
        except CommandError as error:
            reason = git_error(error) or error.status
            raise MirrorError(f"git failed in {self._path}: {reason}") from error


def _linked(path: Path, entries: Iterable[Path]) -> Path:
    """Fill a folder with links to parts of a repository, and add the folders that git needs."""
    (path / "HEAD").write_text("ref: refs/heads/master\n")  # Git refuses a link here.
    for entry in entries:
        if entry.name != "HEAD":
            (path / entry.name).symlink_to(entry.absolute())
    for name in ("refs", "objects"):
        (path / name).mkdir(exist_ok=True)
    return path


def _joined(parts: Iterable[bytes]) -> Iterator[bytes]:
    remaining = iter(parts)
    while joined := b"".join(islice(remaining, _PARTS_AT_ONCE)):
        yield joined


def _blob(content: bytes) -> tuple[bytes, ...]:
    return b"blob\ndata %d\n" % len(content), content, b"\n"


def _commands(history: str, commits: Iterable[Commit]) -> Iterator[bytes]:
    ref = ref_name(history)
    yield f"reset {ref}\n".encode()
    is_empty = True
    for commit in commits:
        is_empty = False
        yield f"commit {ref}\ncommitter {_signature(commit)}\n".encode()
        yield _data(f"{_printable(commit.message)}\n".encode())
        yield f"M 100644 {commit.git_object} {FILE_NAME}\n\n".encode()
    if is_empty:
        yield b"from %b\n\n" % (b"0" * 40)  # This deletes the ref.


def _signature(commit: Commit) -> str:
    name = _printable(commit.author or "").replace("<", "(").replace(">", ")").strip()
    seconds = max(0, int(commit.submitted.timestamp())) if commit.submitted else 0
    return f"{name or 'unknown'} <> {seconds} +0000"


def _name(kind: bytes, content: bytes) -> str:
    name = hashlib.sha1(b"%b %d\0" % (kind, len(content)), usedforsecurity=False)
    name.update(content)
    return name.hexdigest()


def _tree(git_object: str) -> str:
    return _name(b"tree", b"100644 %b\0%b" % (FILE_NAME.encode(), _raw(git_object)))


def _raw(git_object: str) -> bytes:
    try:
        return bytes.fromhex(git_object)
    except ValueError as error:
        raise MirrorError(
            f"The store is damaged: {git_object!r} is not a git object id."
        ) from error


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _printable(text: str) -> str:
    """A line break would start a command, and `git log` would pass an escape code on."""
    return text if text.isprintable() else re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
