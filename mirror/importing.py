"""The import workflow: rows into the store in batches, then git history, then analysis."""

import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from io import BufferedReader, FileIO
from pathlib import Path

from mirror.analyzers.provenance.text import text_hash
from mirror.analyzing import analyze_pending
from mirror.db.store import Store
from mirror.identity import Attribution
from mirror.merging import Draft, find_export
from mirror.progress import Progress, Stage, on_wait
from mirror.readers.jsonl import read_rows
from mirror.readers.records import BadRow, Record, Rejection
from mirror.readers.rows import read_record
from mirror.reports import ImportReport
from mirror.values.errors import MirrorError

BATCH_BYTES = 64 * 2**20
MAX_REJECTIONS = 100_000

# Roughly what a record or a claim takes in memory, so that rows with no source fill a batch too.
_OBJECT_BYTES = 2000


def import_files(
    home: Path,
    paths: Sequence[Path],
    attribution: Attribution,
    progress: Callable[[Progress], None],
) -> ImportReport:
    sizes = [_size(path) for path in paths]
    total = sum(sizes) if all(sizes) else None
    files = []
    with Store.writing(home, on_wait(progress)) as store:
        try:
            for index, path in enumerate(paths):
                files.append(file := _FileImport(store, path, attribution))
                for position in file.run():
                    progress(Progress(Stage.READING, sum(sizes[:index]) + position, total))
        except MirrorError:
            # What has landed stays, so it is finished like any other import.
            _finish(store, progress)
            raise
        not_analyzed = _finish(store, progress)
    added, unchanged = sum(file.added for file in files), sum(file.unchanged for file in files)
    rejected = tuple(
        rejection for file in files for rejection in sorted(file.rejected, key=lambda r: r.line)
    )
    return ImportReport(
        rows=added + unchanged + len(rejected),
        added=added,
        unchanged=unchanged,
        rejected=rejected,
        without_source=sum(file.without_source for file in files),
        not_analyzed=not_analyzed,
        taken_down=sum(file.taken_down for file in files),
    )


def _finish(store: Store, progress: Callable[[Progress], None]) -> int:
    progress(Progress(Stage.HISTORY))
    store.sources.update_histories()
    return analyze_pending(store, progress).not_analyzed


@dataclass
class _FileImport:
    store: Store
    path: Path
    attribution: Attribution
    added: int = 0
    unchanged: int = 0
    without_source: int = 0
    taken_down: int = 0
    rejected: list[Rejection] = field(default_factory=list)
    export: str | None = None

    def run(self) -> Iterator[int]:
        """Import the file, yielding the position in it now and then."""
        batch: list[Record] = []
        weight = 0
        for record, position in self._records():
            batch.append(record)
            weight += len(record.code or b"") + _OBJECT_BYTES * (1 + len(record.claims))
            if weight >= BATCH_BYTES:
                self._land(batch)
                batch, weight = [], 0
            if len(batch) % 100 == 0:
                yield position
        self._land(batch)

    def _records(self) -> Iterator[tuple[Record, int]]:
        with _explained(self.path), _open(self.path) as file:
            is_seekable = file.seekable()
            for line, row in read_rows(file):
                if len(self.rejected) >= MAX_REJECTIONS:
                    self._reject(line, f"not read from here on, after {MAX_REJECTIONS:,} bad rows")
                    return
                try:
                    if isinstance(row, BadRow):
                        raise row
                    record = read_record(line, row, self.attribution)
                except BadRow as problem:
                    self._reject(line, str(problem))
                else:
                    yield record, file.tell() if is_seekable else 0

    def _land(self, batch: Sequence[Record]) -> None:
        submissions = self.store.submissions
        drafts: dict[str, Draft] = {}
        tombstones = self.store.takedowns.text_hashes()
        for record in self._with_export(batch):
            key = record.submission.id
            if key not in drafts:
                stored = submissions.get(key)
                drafts[key] = Draft(stored, submissions.claims(key) if stored else ())
            # A copy that was mirrored before the takedown is left for a person to review.
            if tombstones and not drafts[key].has_source:
                record = self._unless_taken_down(record, tombstones)
            try:
                is_new = drafts[key].absorb(record)
            except BadRow as conflict:
                self._reject(record.line, str(conflict))
                continue
            self.added += is_new
            self.unchanged += not is_new
            self.taken_down += bool(record.submission.taken_down)
            self.without_source += record.code is None and not record.submission.taken_down
        submissions.save([entry for draft in drafts.values() if (entry := draft.entry())])

    def _unless_taken_down(self, record: Record, tombstones: Mapping[int, str]) -> Record:
        source = record.submission.source
        if not (source and record.code and (digest := tombstones.get(text_hash(record.code)))):
            return record
        digest = source.digest if self.store.takedowns.tombstone(source.digest) else digest
        bare = replace(record.submission, source=None, base64_text=None, taken_down=digest)
        return replace(record, submission=bare, code=None)

    def _with_export(self, batch: Sequence[Record]) -> Iterable[Record]:
        legacy = [record.submission for record in batch if record.has_reshuffled_author]
        if legacy and self.export is None:
            self.export = find_export(legacy, self.store.submissions.get)
        for record in batch:
            if record.has_reshuffled_author:
                yield replace(record, submission=replace(record.submission, export=self.export))
            else:
                yield record

    def _reject(self, line: int, reason: str) -> None:
        self.rejected.append(Rejection(str(self.path), line, reason))


def _size(path: Path) -> int:
    """Zero for a pipe. Finding a wrong path here means that nothing has been written yet."""
    with _explained(path):
        status = path.stat()
        if not stat.S_ISFIFO(status.st_mode):
            _open(path).close()
    return status.st_size


def _open(path: Path) -> BufferedReader:
    # Lines run to megabytes, and the default buffer would take a system call for each 8 KiB.
    return BufferedReader(FileIO(str(path)), 2**20)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MirrorError(f"Cannot read {path}: {error.strerror}.") from error
