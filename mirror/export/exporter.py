"""The export workflow: streams submissions to a file, optionally without duplicates."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from mirror.analyzers.provenance.text import text_hash
from mirror.audit.provenance import Tracer
from mirror.db.layout import REPAIR_ADVICE
from mirror.db.store import Store
from mirror.export.formats import writer
from mirror.export.rows import Row, export_row
from mirror.output.files import open_output, refuse_inside_store
from mirror.progress import OnProgress, Progress, Stage
from mirror.results import ExportReport
from mirror.values.errors import DamagedError
from mirror.values.provenance import Sketch
from mirror.values.submissions import Submission

_ROWS_FOR_PROGRESS = 100


def export(
    store: Store,
    submissions: Iterable[Submission],
    destination: str,
    *,
    format: str | None,
    drop_duplicates: bool,
    progress: OnProgress,
) -> ExportReport:
    """Write to a file, or to standard output for "-". Of duplicates, the first is kept."""
    write = writer(destination, format)
    refuse_inside_store(destination, store.home)
    is_kept = _duplicate_filter(store) if drop_duplicates else lambda _: True
    counts: Counter[str] = Counter()
    licenses: Counter[str] = Counter()
    verdicts: Counter[str] = Counter()
    damaged: list[str] = []

    def rows() -> Iterator[Row]:
        tracer = Tracer(store)
        for done, chosen in enumerate(submissions):
            if done % _ROWS_FOR_PROGRESS == 0:
                progress(Progress(Stage.EXPORTING, done))
            known = store.submissions.known([chosen.id])[chosen.id]
            try:
                source = known.submission.source
                # Read first, so that a damaged source does not count as the first of its kind.
                code = store.sources.read(source.digest) if source else None
                if not is_kept(known.submission):
                    counts["duplicates"] += 1
                    continue
                row = export_row(store, tracer, known, code)
            except DamagedError:
                damaged.append(chosen.id)
                continue
            counts["rows"] += 1
            verdicts.update(filter(None, [row["board_verdict"]]))
            if known.submission.source:
                licenses[row["license"]["status"]] += 1
                counts["not_analyzed"] += bool(row["analysis_problem"])
            else:
                counts["taken_down" if row["taken_down"] else "without_source"] += 1
            yield row
        if damaged and not licenses:
            # The file that this would replace may be the last copy of those sources.
            raise DamagedError(f"The store is damaged: no source can be read. {REPAIR_ADVICE}")

    with open_output(destination) as file:
        write(rows(), file)
    return ExportReport(
        rows=counts["rows"],
        without_source=counts["without_source"],
        taken_down=counts["taken_down"],
        not_analyzed=counts["not_analyzed"],
        duplicates=counts["duplicates"],
        licenses=dict(licenses.most_common()),
        damaged=tuple(damaged),
        board_verdicts=dict(verdicts.most_common()),
    )


def _duplicate_filter(store: Store) -> Callable[[Submission], bool]:
    from mirror.export.duplicates import Duplicates

    @lru_cache(maxsize=1024)
    def sketch_of(submission_id: str) -> Sketch | None:
        found = store.lineage.sketch(submission_id)
        return found[1] if found else None

    duplicates = Duplicates(sketch_of)

    def is_first(submission: Submission) -> bool:
        # The sections of a report share their source, but are not duplicates of each other.
        if submission.source is None or submission.section:
            return True
        # A source that is not analysed has no sketch, and can only be identical to another.
        sketch = sketch_of(submission.id) or Sketch(
            text_hash(store.sources.read(submission.source.digest)), 0, ()
        )
        return duplicates.keep(submission.id, sketch)

    return is_first
