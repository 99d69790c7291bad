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
#: For a licence file that no rule reads. There are terms, and a person has to read them.
UNREAD_TERMS = "LicenseRef-Unread-Repository-Licence"


class Files:
    """Files on disk, which have no author or date. Only those `chosen` need not look like one."""

    def __init__(self, root: Path, paths: Sequence[Path], *, chosen: bool = False) -> None:
        self._root, self._paths, self._chosen = root.absolute(), paths, chosen
        self.name, self.size, self.position = str(root), len(paths), 0

    def read(self, settings: Settings) -> Iterator[Item]:
        licenses = {} if self._chosen else _license_files(self._root)
        terms = _terms(licenses)
        for path in self._paths:
            self.position += 1
            try:
                source = read_source_file(path)
            except MirrorError as error:
                yield path_text(path), 0, BadRow(str(error).rstrip("."))
                continue
            if self._chosen or _is_submission(source):
                inside = path_text(path.absolute().relative_to(self._root))
                copy = Copy(path_text(self._root), inside, terms=terms)
                yield path_text(path), 0, _record(source, copy, None, settings)


class Repository:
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
                return terms_of(tuple(each for each in files if _is_license_file(each[0])))

            for change in history.changes(lambda path: path.endswith(SOURCE_SUFFIXES)):
                name = f"{self.name}@{change.commit[:12]}:{change.path}"
                if (source := read(change.git_object)) is None:
                    limit = f"{MAX_SOURCE_BYTES >> 20} MiB"
                    yield name, 0, BadRow(f"it is over {limit}, or missing from the repository")
                elif _is_submission(source):
                    author, terms = change.author or None, terms_at(change.commit)
                    copy = Copy(location, change.path, change.commit, author, change.date, terms)
                    # An address tells authors apart, and is not ours to publish.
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
        return BadRow("its board's name is too long" if source else "the file is empty")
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
    return Record(submission, code=source, copy=copy)


def _is_license_file(name: str) -> bool:
    from mirror.analyzers.provenance.license_files import is_license_file

    return is_license_file(name) and not name.endswith(SOURCE_SUFFIXES)


def _license_files(root: Path) -> dict[str, bytes]:
    paths = (each for each in root.iterdir() if _is_license_file(each.name) and each.is_file())
    return {path.name: read_source_file(path) for path in paths}


def _terms(texts: dict[str, bytes]) -> str | None:
    """What the licence files at the top say of a source that says nothing itself."""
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
