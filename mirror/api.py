"""The Python API. Each command is a thin shell round one of these methods."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self

from mirror import reporting
from mirror.db.store import Store
from mirror.progress import Progress
from mirror.reports import (
    ClaimAudit,
    ImportReport,
    IntegrityAudit,
    LicenseAudit,
    SubmissionReport,
    Summary,
    Verification,
)
from mirror.values.errors import MirrorError
from mirror.values.submissions import Submission
from mirror.verifying import RunOptions, Verifier, read_kernel

DEFAULT_HOME = ".mirror"


class Mirror:
    """The store in `home`, else in `$MIRROR_HOME`, else in `./.mirror`.

    Only `import_files` creates a store. A `reference` is a submission's id, its bare number, or
    12 or more digits of its content or revision digest. Use one instance for each thread.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        chosen = home or os.environ.get("MIRROR_HOME") or DEFAULT_HOME
        self.home = Path(os.path.expanduser(chosen)).absolute()  # noqa: PTH111 (never raises)
        self._opened: Store | None = None

    def import_files(
        self,
        *paths: str | os.PathLike[str],
        origin: str | None = None,
        terms: str | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> ImportReport:
        """Mirror and analyse the rows of JSON Lines files. Bad rows are reported, not raised."""
        from mirror.identity import Attribution
        from mirror.importing import import_files

        files = [Path(path) for path in paths]
        attribution = Attribution(origin, terms)
        return import_files(self.home, files, attribution, progress or (lambda _: None))

    def submissions(self) -> Iterator[Summary]:
        """Every submission, streamed in order of origin, board and number."""
        store = self._store
        return (reporting.summarize(store, submission) for submission in store.submissions)

    def show(self, reference: str | int) -> SubmissionReport:
        """All that is known of one submission."""
        return reporting.describe(self._store, self._resolve(reference))

    def source(self, reference: str | int) -> bytes:
        """A submission's exact bytes, checked against their digest."""
        submission = self._resolve(reference)
        if submission.source is None:
            raise MirrorError(
                f"No source is mirrored for {submission.id}. Import a row that has its code."
            )
        return self._store.sources.read(submission.source.digest)

    def audit_licenses(self, *references: str | int) -> Iterator[LicenseAudit]:
        """The licence verdict of these submissions, or of all of them, streamed."""
        store = self._store
        return (
            LicenseAudit(submission.id, reporting.license_verdict(store, submission))
            for submission in self._select(references)
        )

    def audit_claims(self, *references: str | int) -> Iterator[ClaimAudit]:
        """The reported times of these submissions, or of all of them, that cannot be true."""
        store, chosen = self._store, self._select(references)
        return (problem for each in chosen for problem in reporting.claim_problems(store, each))

    def audit_integrity(self, *references: str | int) -> Iterator[IntegrityAudit]:
        """The damage to these submissions' sources, or to anything in the store."""
        return reporting.damage(self._store, [*dict.fromkeys(map(self._resolve, references))])

    def verify(
        self,
        *references: str | int,
        options: RunOptions | None = None,
        on_start: Callable[[str], None] | None = None,
        on_result: Callable[[Verification], None] | None = None,
    ) -> list[Verification]:
        """Re-run these submissions in a sandbox, one by one. Each run is stored as it ends."""
        chosen = dict.fromkeys(map(self._resolve, references))
        verifier = Verifier(options or RunOptions(), self.home)
        results = []
        for submission in chosen:
            if on_start:
                on_start(submission.id)
            results.append(verifier.verify_submission(self._store, submission))
            if on_result:
                on_result(results[-1])
        return results

    def verify_file(
        self,
        path: str | os.PathLike[str],
        board: str | None = None,
        *,
        options: RunOptions | None = None,
    ) -> Verification:
        """Run a kernel that is not in the store. No store is needed, and nothing is stored."""
        board, source = read_kernel(Path(path), board)
        return Verifier(options or RunOptions(), self.home).verify_source(board, source)

    def close(self) -> None:
        if self._opened is not None:
            self._opened.close()
            self._opened = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _store(self) -> Store:
        if self._opened is None:
            self._opened = Store.open(self.home)
        return self._opened

    def _select(self, references: tuple[str | int, ...]) -> Iterable[Submission]:
        return dict.fromkeys(map(self._resolve, references)) or self._store.submissions

    def _resolve(self, reference: str | int) -> Submission:
        return self._store.submissions.resolve(str(reference))
