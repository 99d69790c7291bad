"""Submissions that are files: one alone, those of a folder, or every revision in a repository."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path, PurePosixPath

from mirror.db.history import History
from mirror.db.projects import open_repository, path_text
from mirror.identity.ids import digest_id
from mirror.readers.cells.code import MAX_SOURCE_BYTES, read_source_file
from mirror.readers.directives import named_board
from mirror.readers.records import BadRow, Item, Record, Settings
from mirror.readers.schemas.kernelbot import MAX_BOARD_LENGTH
from mirror.values.boards import UNKNOWN_BOARD
from mirror.values.conventions import CONVENTIONS
from mirror.values.errors import MirrorError
from mirror.values.licenses import KERNELBOT_TERMS, NOASSERTION
from mirror.values.submissions import Content, Copy, Submission

SOURCE_SUFFIXES = (".py", ".cu")
#: The terms of a repository whose licence file is not recognised, so a person has to read it.
UNREAD_TERMS = "LicenseRef-Unread-Repository-Licence"


class Files:
    """Files on disk. One that the user named is imported even if it does not look like a kernel."""

    def __init__(self, root: Path, paths: Sequence[Path], *, is_named: bool = False) -> None:
        self._root, self._paths, self._is_named = root.absolute(), paths, is_named
        self.name, self.size, self.position = str(root), len(paths), 0

    def read(self, settings: Settings) -> Iterator[Item]:
        licenses = {} if self._is_named else _license_files(self._root)
        terms = _terms(licenses)
        for path in self._paths:
            self.position += 1
            try:
                source = read_source_file(path)
            except MirrorError as error:
                yield path_text(path), 0, BadRow(str(error).rstrip("."))
                continue
            if self._is_named or _is_submission(source):
                inside = path_text(path.absolute().relative_to(self._root))
                copy = Copy(path_text(self._root), inside, terms=terms)
                yield path_text(path), 0, _record(source, copy, None, settings)


class RepositoryInput:
    def __init__(self, location: str, name: str) -> None:
        self._location = location
        self.name, self.size, self.position = name, 0, 0

    def read(self, settings: Settings) -> Iterator[Item]:
        with open_repository(self._location) as (git, location):
            history = History(git, self.name)
            read = partial(history.read, limit=MAX_SOURCE_BYTES)

            @cache
            def terms_of(files: tuple[tuple[str, str], ...]) -> str | None:
                return _terms({name: read(git_object) or b"" for name, git_object in files})

            @cache
            def terms_at(commit: str) -> str | None:
                files = history.top_files(commit).items()
                return terms_of(tuple(file for file in files if _is_license_file(file[0])))

            for change in history.changes(lambda path: path.endswith(SOURCE_SUFFIXES)):
                name = f"{self.name}@{change.commit[:12]}:{change.path}"
                if (source := read(change.git_object)) is None:
                    limit = f"{MAX_SOURCE_BYTES >> 20} MiB"
                    yield name, 0, BadRow(f"the file is over {limit}, or its content is missing")
                elif _is_submission(source):
                    author, terms = change.author or None, terms_at(change.commit)
                    copy = Copy(location, change.path, change.commit, author, change.date, terms)
                    # The e-mail address identifies the author, but is private, so it is hashed.
                    key = Content.of((change.email or change.author).lower().encode()).digest[7:23]
                    yield name, 0, _record(source, copy, f"git:{key}", settings)


def _is_submission(source: bytes) -> bool:
    return any(convention.recognises(source) for convention in CONVENTIONS.values()) or (
        b"!POPCORN" in source and named_board(source) is not None
    )


def _record(
    source: bytes, copy: Copy, author_key: str | None, settings: Settings
) -> Record | BadRow:
    board = named_board(source) or settings.board or UNKNOWN_BOARD
    if not source or len(board) > MAX_BOARD_LENGTH:
        return BadRow("the name of the file's board is too long" if source else "the file is empty")
    content = Content.of(source)
    origin, terms = settings.attribution.of_row(looks_like_kernelbot=False)
    submission = Submission(
        id=digest_id(origin, board, content.digest),
        origin=origin,
        board=board,
        number=None,
        terms=terms or copy.terms,
        author=copy.author,
        author_key=author_key,
        submitted=copy.date,
        file_name=PurePosixPath(copy.path).name,
        source=content,
    )
    return Record(submission, code=source, copies=(copy,))


def _is_license_file(name: str) -> bool:
    from mirror.analyzers.provenance.license_files import is_license_file

    return is_license_file(name) and not name.endswith(SOURCE_SUFFIXES)


def _license_files(root: Path) -> dict[str, bytes]:
    paths = (path for path in root.iterdir() if _is_license_file(path.name) and path.is_file())
    return {path.name: read_source_file(path) for path in paths}


def _terms(texts: dict[str, bytes]) -> str | None:
    """The licence that the top-level licence files give to a source with no licence header."""
    from mirror.analyzers.provenance.license_files import LicenseFiles
    from mirror.analyzers.provenance.terms import own_terms
    from mirror.values.provenance import FileTerms

    if not texts:
        return None
    if any(b"researcher reciprocity license" in text[:300].lower() for text in texts.values()):
        return KERNELBOT_TERMS
    files = LicenseFiles({name: own_terms(name, text) for name, text in texts.items()})
    found = files.apply("submission.py", FileTerms("", None, (), "")).license
    return UNREAD_TERMS if found == NOASSERTION else found
