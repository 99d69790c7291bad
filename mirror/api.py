"""The Python API. Each command is a thin wrapper around one of these methods."""

import datetime
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Self, overload

from mirror.analysis.pipeline import analyze_pending, analyze_sources
from mirror.audit import takedown, upstreams
from mirror.audit.cheats import audit_cheats, flagged_first, not_searched
from mirror.audit.provenance import Tracer
from mirror.audit.unread import why_unread
from mirror.compliance.curating import curate_several, read_conclusion
from mirror.compliance.decision import decide
from mirror.compliance.dossier import Dossier
from mirror.compliance.policy import Policy, read_policy
from mirror.compliance.vendor import require_kernel, vendor_one, vendor_several
from mirror.db.keys import PRIVATE_KEY
from mirror.db.layout import is_store
from mirror.db.store import Store
from mirror.kernels.runner.pool import LocalPool
from mirror.progress import OnProgress, on_wait
from mirror.query.boards import list_boards
from mirror.query.cache.refresh import refresh, refresh_unless_busy
from mirror.query.compare import compare
from mirror.query.describe import claim_problems, count_figures, damage, describe
from mirror.query.finder import Finder, gaps
from mirror.query.selection import Selection
from mirror.ranking.update import open_store, update_rankings
from mirror.reports.remeasure import read_report_kernel, remeasure
from mirror.results import (
    AnalysisReport,
    BatchReport,
    BoardSummary,
    BundleReport,
    CheatAudit,
    ClaimAudit,
    Comparison,
    CurationReport,
    ExportReport,
    FileAnalysis,
    ImportReport,
    IntegrityAudit,
    LicenseAudit,
    PolicyAudit,
    ProvenanceAudit,
    PublishReport,
    RepairReport,
    SubmissionReport,
    Summary,
    TakedownReport,
    UpstreamReport,
    VendorReport,
    Verification,
)
from mirror.values.curation import Curation
from mirror.values.errors import DamagedError, MirrorError
from mirror.values.orders import Fleet, Pool, RunOptions
from mirror.values.receipts import Key
from mirror.values.submissions import Submission
from mirror.verify.batch import verify_batch, without_source
from mirror.verify.files import read_kernel, stored_file, verify_files
from mirror.verify.plan import on_board
from mirror.verify.pools import open_pool
from mirror.verify.references import ReferenceLike, read_baselines, read_reference

DEFAULT_HOME = ".mirror"

#: One submission by its reference, or all that pass some filters.
Chosen = str | int | Selection
#: All that pass some filters, or several by their references.
Several = Selection | list[str] | list[int] | tuple[str | int, ...]
PolicyLike = Policy | str | os.PathLike[str]


class Mirror:
    """The store in `home`, else in `$MIRROR_HOME`, else in `./.mirror`.

    Only `import_files`, `add_upstream`, `new_key` and `trust_key` create a store. A `reference` is
    a submission's id, its bare number, or 12 or more digits of its content or revision digest. Use
    one instance for each thread.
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
        board: str | None = None,
        columns: Mapping[str, str] | None = None,
        keep: Iterable[str] | str = (),
        gpu: str | None = None,
        unit: str | None = None,
        date: str | datetime.date | None = None,
        attach: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] = (),
        library: bool = False,
        analyze: bool = True,
        progress: OnProgress | None = None,
    ) -> ImportReport:
        """Import datasets, catalogs, files, receipts and benchmark reports.

        Bad rows are reported, not raised. `gpu`, `unit`, `date` and `attach` are for reports.
        With `library`, each path is a project, and each of its kernel files is a submission.
        `keep` names columns of the user's own, which `show` and `export` then give.
        """
        from mirror.identity.ids import Attribution
        from mirror.ingest.importer import import_files
        from mirror.readers.cells.kept import read_names
        from mirror.readers.schemas.kernelbot import read_settings
        from mirror.reports.parsing.flags import read_given

        settings = read_settings(Attribution(origin, terms), columns or {}, board)
        given = read_given(gpu, unit, date, _paths(attach))
        settings = replace(settings, given=given, is_library=library, keep=read_names(keep))
        names = [os.fspath(path) for path in paths]
        report = import_files(self.home, names, settings, progress or _silent, analyze=analyze)
        self._refresh(progress, is_quick=not analyze)
        return report

    def analyze(
        self, *, fleet: Fleet | None = None, progress: OnProgress | None = None
    ) -> AnalysisReport:
        """Analyse the sources that are new, outdated or failed before, here or on a fleet."""
        from mirror.ingest.report_claims import refresh_claims

        progress = progress or _silent
        with Store.writing(self._store.home, on_wait(progress)) as store:
            corrected = refresh_claims(store)
            update_rankings(store)
            report = analyze_pending(store, progress, fleet, retry=True)
            refresh(store, progress)
            return replace(report, corrected_sections=corrected)

    def analyze_files(self, *paths: str | os.PathLike[str]) -> list[FileAnalysis]:
        """The techniques of files, or of a folder's kernels. Nothing is stored or run."""
        from mirror.ingest.locations.folders import read_kernels

        return list(analyze_sources(dict(read_kernels(os.fspath(path) for path in paths))))

    def submissions(
        self, selection: Selection | None = None, *, details: bool = False
    ) -> Iterator[Summary]:
        """Stream the submissions that match. `details` adds licence status and techniques."""
        finder = Finder(self._store, selection or Selection())
        return (finder.summarize(hit, details=details) for hit in finder)

    def boards(self, word: str | None = None, *, all: bool = False) -> list[BoardSummary]:
        """The store's boards that have `word` in their name or title.

        `all` adds those that mirror knows, and needs no store.
        """
        store = None if all and not is_store(self.home) else self._store
        return list_boards(store, word, everything=all)

    def gaps(self, selection: Selection) -> list[str]:
        """Why this selection may miss submissions or misplace them, such as analysis not done."""
        return gaps(self._store, selection)

    def diff(self, reference: str | int, other: str | int | None = None) -> Comparison:
        """What changed from `reference` to `other`, or from the author's previous submission."""
        first = self._resolve(reference)
        if other is None:
            return compare(self._store, first, None)
        return compare(self._store, self._resolve(other), first)

    def export(
        self,
        destination: str | os.PathLike[str],
        *references: Chosen,
        format: str | None = None,
        drop_duplicates: bool = False,
        pairs: bool = False,
        exclude_matching: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] = (),
        split: float | None = None,
        progress: OnProgress | None = None,
    ) -> ExportReport:
        """Write these submissions, or all, with their sources and terms, as JSONL or Parquet.

        A folder gets Parquet and a dataset card, and `split` is the share of its rows for `test`.
        """
        from mirror.export.exporter import export
        from mirror.export.options import Request
        from mirror.ingest.locations.texts import read_texts

        excluded = _paths(exclude_matching)
        request = Request(
            destination=os.fspath(destination),
            chosen=references,
            format=format,
            drop_duplicates=drop_duplicates,
            pairs=pairs,
            excluded_paths=excluded,
            excluded=read_texts(excluded),
            split=split,
        )
        return export(self._store, self._select(references), request, progress or _silent)

    def publish(
        self,
        folder: str | os.PathLike[str],
        *references: Chosen,
        sources: PolicyLike | None = None,
        progress: OnProgress | None = None,
    ) -> PublishReport:
        """Write an audit of these submissions, or of all, as a static site in place of the last.

        `sources` says whose text is included: a policy, `"all"` or `"none"`. By default it is the
        selection's policy, or else `"permissive"`.
        """
        from mirror.publish.publisher import publish

        chosen = [one if isinstance(one, Selection) else self._resolve(one) for one in references]
        return publish(self._store, os.fspath(folder), chosen, sources, progress or _silent)

    def show(self, reference: str | int) -> SubmissionReport:
        """Everything that is known about one submission."""
        return describe(self._store, self._resolve(reference))

    def source(self, reference: str | int, *, problem: bool = False) -> bytes:
        """A submission's exact bytes, or those of its problem, checked against their digest."""
        submission = self._resolve(reference)
        if submission.taken_down:
            raise MirrorError(f"The source of {submission.id} was taken down.")
        if problem:
            if (found := self._store.reference(submission)) is None:
                raise MirrorError(f"No problem's source is mirrored for {submission.id}.")
            return found.source
        if submission.source is None:
            raise MirrorError(
                f"No source is mirrored for {submission.id}. Import a row that has its code."
            )
        return self._store.sources.read(submission.source.digest)

    def audit_licenses(self, *references: Chosen) -> Iterator[LicenseAudit]:
        """The licence verdict of these submissions, or of all of them, streamed."""
        tracer, chosen = Tracer(self._store), self._select(references)
        path = self._store.submissions.path
        return (LicenseAudit(one.id, tracer.license(one), path(one)) for one in chosen)

    def audit_policy(self, policy: PolicyLike, *references: Chosen) -> Iterator[PolicyAudit]:
        """The decision of a `Policy`, a TOML file or `"permissive"` on each, streamed."""
        rules, tracer = read_policy(policy), Tracer(self._store)
        dossiers = (Dossier.of(tracer, submission) for submission in self._select(references))
        path = self._store.submissions.path
        return (
            PolicyAudit(one.submission.id, one.license, decide(rules, one), path(one.submission))
            for one in dossiers
        )

    def audit_provenance(self, *references: Chosen) -> Iterator[ProvenanceAudit]:
        """Where these submissions, or all of them, came from, streamed."""
        return Tracer(self._store).trace_all(self._select(references))

    def audit_claims(
        self, *references: Chosen, on_figures: Callable[[Mapping[str, int]], None] | None = None
    ) -> Iterator[ClaimAudit]:
        """The impossible times of these submissions, or of all, and the faults in reports.

        `on_figures` is called for each report section, with what `count_figures` gives for it.
        """
        return claim_problems(self._store, self._select(references), on_figures)

    def audit_cheats(self, *references: Chosen) -> Iterator[CheatAudit]:
        """The signs of cheating in these submissions, or in all. Cheats come first."""
        return audit_cheats(self._store, self._select(references) if references else None)

    def not_searched(self, *references: Chosen) -> list[str]:
        """The ids of those whose source was not searched for signs, or not in full."""
        return not_searched(self._store, self._select(references) if references else None)

    def count_figures(self, *references: Chosen) -> dict[str, int]:
        """How many numbers in these benchmark reports, or in all, have each status."""
        chosen = self._select(references) if references else self._store.submissions.sections()
        return count_figures(self._store, chosen)

    def audit_integrity(self, *references: Chosen) -> Iterator[IntegrityAudit]:
        """The damage to these submissions' sources, or to anything in the store."""
        return damage(self._store, self._select(references) if references else None)

    def unreadable_sources(self) -> list[str]:
        """The digests of the damaged sources that earlier calls needed, and went on without."""
        return sorted(self._store.sources.unreadable)

    def why_unread(self, *references: Chosen) -> dict[str, str]:
        """By id, why an audit that gave `SOURCE_NOT_READ` had no source to go by."""
        return why_unread(self._store, self._select(references))

    def spdx(self, *references: Chosen, format: str = "json") -> str:
        """One valid SPDX 2.3 document, as `json` or `tag-value`, for up to 1,000 submissions."""
        from mirror.compliance.spdx import single_document

        return single_document(self._with_sources(references), format)

    def export_spdx(
        self, folder: str | os.PathLike[str], *references: Chosen, format: str = "json"
    ) -> list[Path]:
        """Write as many SPDX documents as these submissions, or all of them, need."""
        from mirror.compliance.spdx import write_shards

        return write_shards(self._with_sources(references), format, Path(folder))

    @overload
    def vendor(
        self,
        reference: str | int,
        folder: str | os.PathLike[str],
        *,
        policy: PolicyLike | None = None,
    ) -> VendorReport: ...

    @overload
    def vendor(
        self,
        reference: Several,
        folder: str | os.PathLike[str],
        *,
        policy: PolicyLike | None = None,
    ) -> BundleReport: ...

    def vendor(
        self,
        reference: str | int | Several,
        folder: str | os.PathLike[str],
        *,
        policy: PolicyLike | None = None,
    ) -> VendorReport | BundleReport:
        """Write sources with one notice, licence texts and an SPDX document. No file is replaced.

        What `policy`, or a `Selection`'s policy, does not allow is left out and reported.
        """
        rules, tracer = None if policy is None else read_policy(policy), Tracer(self._store)
        if isinstance(reference, str | int):
            return vendor_one(tracer, self._resolve(reference), Path(folder), rules)
        chosen = self._several(reference)
        passed_over: Iterable[Submission] = ()
        if not isinstance(reference, Selection):
            for submission in (chosen := list(chosen)):
                require_kernel(submission)
        elif reference.policy is not None:
            if rules:
                raise MirrorError("Give the policy in the selection or as `policy`, but not both.")
            rules = read_policy(reference.policy, reference.uses)
            passed_over = self._select((replace(reference, policy=None, uses=()),))
        return vendor_several(tracer, chosen, Path(folder), rules, passed_over)

    def add_upstream(
        self,
        location: str | os.PathLike[str],
        *,
        commit: str | None = None,
        name: str | None = None,
        progress: OnProgress | None = None,
    ) -> UpstreamReport:
        """Index a folder, repository or git URL, in place of any upstream of the same name."""
        report = upstreams.add_upstream(
            self.home, os.fspath(location), commit, name, progress or _silent
        )
        self._refresh(progress, is_quick=False)
        return report

    def upstreams(self) -> list[UpstreamReport]:
        """The indexed projects, whose code is searched for in the submissions."""
        return upstreams.list_upstreams(self._store)

    def remove_upstream(self, name: str, *, progress: OnProgress | None = None) -> None:
        """Remove an indexed project, and all matches with its code."""
        upstreams.remove_upstream(self._store.home, name, progress or _silent)
        self._refresh(progress, is_quick=False)

    @overload
    def curate(
        self,
        reference: str | int,
        license: str,
        *,
        reviewer: str,
        grounds: str,
        copyright: str | Sequence[str] | None = None,
    ) -> Curation: ...

    @overload
    def curate(
        self,
        reference: Several,
        license: str,
        *,
        reviewer: str,
        grounds: str,
        copyright: str | Sequence[str] | None = None,
    ) -> CurationReport: ...

    def curate(
        self,
        reference: str | int | Several,
        license: str,
        *,
        reviewer: str,
        grounds: str,
        copyright: str | Sequence[str] | None = None,
    ) -> Curation | CurationReport:
        """Record a person's conclusion, dated now. NOASSERTION withdraws the one before.

        A `Selection` leaves out each submission for which the audit found other terms.
        """
        conclusion = read_conclusion(license, reviewer, grounds, copyright)
        chosen = self._several((reference,) if isinstance(reference, str | int) else reference)
        are_named = not isinstance(reference, Selection)
        report = curate_several(self._store, chosen, conclusion, are_named=are_named)
        self._refresh()
        return report.curations[0] if isinstance(reference, str | int) else report

    def take_down(
        self,
        reference: str | int,
        *,
        reason: str | None = None,
        dry_run: bool = False,
        progress: OnProgress | None = None,
    ) -> TakedownReport:
        """Permanently remove a source, without asking. Finish any open iterator first."""
        submission = self._resolve(reference)
        if dry_run:
            return takedown.plan(self._store, submission)
        # Our own reader would keep the old packs and database pages alive.
        self.close()
        report = takedown.take_down(self.home, submission.id, reason, progress or _silent)
        self._refresh(progress)
        return report

    def repair(
        self,
        *paths: str | os.PathLike[str],
        origin: str | None = None,
        terms: str | None = None,
        board: str | None = None,
        columns: Mapping[str, str] | None = None,
        library: bool = False,
        analyze: bool = True,
        progress: OnProgress | None = None,
    ) -> RepairReport:
        """Mend the store, taking lost sources from these inputs or stores. Finish iterators first.

        The takedowns of a store that is named are carried out in this one too.
        """
        from mirror.identity.ids import Attribution
        from mirror.ingest.repair import repair
        from mirror.readers.schemas.kernelbot import read_settings

        settings = read_settings(Attribution(origin, terms), columns or {}, board)
        settings = replace(settings, is_library=library)
        self.close()  # Its files may be replaced.
        names = [os.fspath(path) for path in paths]
        report = repair(self.home, names, settings, progress or _silent, analyze=analyze)
        self._refresh(progress, is_quick=not analyze)
        return report

    def verify(
        self,
        *references: str | int,
        board: str | None = None,
        baselines: Sequence[str] = (),
        options: RunOptions | None = None,
        fleet: Fleet | None = None,
        progress: OnProgress | None = None,
        on_result: Callable[[Verification], None] | None = None,
    ) -> list[Verification]:
        """Re-run these submissions in a sandbox. The results are in the order given.

        `board` is for those whose board is unknown or inferred. A file that passes moves to it.
        """
        from mirror.ingest.moves import give_board

        chosen = {one.id: on_board(one, board) for one in map(self._resolve, references)}
        results: dict[str, list[Verification]] = {name: [] for name in chosen}

        def keep(result: Verification) -> None:
            results[result.id].append(result)
            (on_result or _silent)(result)

        with self._pool(options, fleet, every_gpu=len(chosen) > 1) as pool:
            for submission in chosen.values():
                if not submission.has_kernel:
                    keep(without_source(self._store, submission, next(iter(pool.devices))))
            verify_batch(
                *(self._store, pool, chosen.values()),
                resume=False,
                baselines=read_baselines(baselines),
                progress=progress or _silent,
                on_result=keep,
                give_board=partial(give_board, self.home, progress=progress or _silent),
            )
        self._refresh()
        return list(chain(*results.values()))

    def verify_all(
        self,
        selection: Selection | None = None,
        *,
        again: bool = False,
        baselines: Sequence[str] = (),
        options: RunOptions | None = None,
        fleet: Fleet | None = None,
        progress: OnProgress | None = None,
        on_result: Callable[[Verification], None] | None = None,
    ) -> BatchReport:
        """Re-run the submissions that match. Unless `again`, skip those that were already run.

        Unless the selection has an order, those with signs of cheating come first.
        """
        selection = selection or Selection()
        if selection.sort or selection.is_by_time:
            chosen = self._select((selection,))
        else:
            matching = self._select((replace(selection, limit=None),))
            chosen = flagged_first(self._store, matching, selection.limit)
        with self._pool(options, fleet, every_gpu=True) as pool:
            report = verify_batch(
                *(self._store, pool, chosen),
                resume=not again,
                baselines=read_baselines(baselines),
                progress=progress or _silent,
                on_result=on_result or _silent,
            )
        self._refresh(progress)
        return report

    def verify_file(
        self,
        path: str | os.PathLike[str],
        board: str | None = None,
        *,
        cases: Sequence[str] = (),
        reference: ReferenceLike | None = None,
        baselines: Sequence[str] = (),
        options: RunOptions | None = None,
        fleet: Fleet | None = None,
    ) -> Verification:
        """Run a kernel that is not in the store. No store is needed, and nothing is stored."""
        return self.verify_files(
            path,
            board=board,
            cases=cases,
            reference=reference,
            baselines=baselines,
            options=options,
            fleet=fleet,
        )[0]

    def verify_files(
        self,
        *paths: str | os.PathLike[str],
        board: str | None = None,
        cases: Sequence[str] = (),
        reference: ReferenceLike | None = None,
        baselines: Sequence[str] = (),
        options: RunOptions | None = None,
        fleet: Fleet | None = None,
        on_result: Callable[[Verification], None] | None = None,
    ) -> list[Verification]:
        """Run several such kernels. `cases`, as in `m=512,n=512,k=64`, replace the board's own.

        `reference` is a problem's file, to grade them against in place of a board.
        """
        problem = None if reference is None else read_reference(reference)
        kernels = [read_kernel(Path(path), board, cases, problem, baselines) for path in paths]
        results = []
        with self._pool(options, fleet, every_gpu=len(kernels) > 1) as pool:
            for result in verify_files(pool, kernels):
                results.append(result)
                (on_result or _silent)(result)
        return results

    def verify_report(
        self,
        reference: str | int,
        path: str | os.PathLike[str],
        board: str | None = None,
        *,
        options: RunOptions | None = None,
        fleet: Fleet | None = None,
    ) -> Verification:
        """Run a kernel over a benchmark report's shapes. The kernel and its run are stored."""
        report = self.show(reference)
        board, source = read_report_kernel(report, Path(path), board)
        with self._pool(options, fleet, every_gpu=False) as pool:
            self.import_files(path, board=board)
            kernel = stored_file(self._store, board, source)
            return remeasure(self._store, pool, report, kernel, self.source(kernel.id))

    def write_receipts(
        self, path: str | os.PathLike[str], *references: Chosen, dry_run: bool = False
    ) -> int:
        """Sign this store's newest and deciding runs on each device, for these submissions or all.

        Returns how many it wrote. With none, `path` is left as it was. `dry_run` only checks the
        key, the path and the references.
        """
        from mirror.receipts.signing import write_receipts

        chosen = self._select(references)
        return write_receipts(self._store, os.fspath(path), chosen, dry_run=dry_run)

    def new_key(self) -> Key:
        """Make the key that signs this store's receipts. An existing one is never replaced."""
        from mirror.receipts import trust

        return trust.new_key(self.home)

    def own_key(self) -> Key:
        """This store's public key."""
        from mirror.receipts import trust

        return trust.own_key(self.home)

    def trust_key(self, path: str | os.PathLike[str], *, name: str | None = None) -> Key:
        """Trust the public key in this PEM file, so that its receipts count."""
        from mirror.receipts import trust

        trusted = trust.trust(self.home, Path(path), name)
        self._refresh()
        return trusted

    def revoke_key(self, key: str | os.PathLike[str]) -> Key:
        """Stop counting a key's receipts. Give its name, 12 digits of its id, or its file."""
        from mirror.receipts import trust

        revoked = trust.revoke(self._store, os.fspath(key))
        self._refresh()
        return revoked

    def keys(self) -> list[Key]:
        """This store's own key, the trusted and revoked keys, and others that signed a receipt."""
        return self._store.keys.all()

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
            self._opened = open_store(self.home)
        return self._opened

    def _refresh(self, progress: OnProgress | None = None, *, is_quick: bool = True) -> None:
        """Only speed depends on the cache of verdicts, so work that is done must not fail on it."""
        with suppress(MirrorError):
            refresh_unless_busy(self.home, progress or _silent, is_quick=is_quick)

    def _pool(
        self, options: RunOptions | None, fleet: Fleet | None, *, every_gpu: bool
    ) -> "closing[Pool]":
        private = [self.home, self.home / PRIVATE_KEY]  # The key may be a link to elsewhere.
        local = partial(LocalPool, private=private, every_gpu=every_gpu)
        return closing(open_pool(options, fleet, local))

    def _with_sources(
        self, references: tuple[Chosen, ...]
    ) -> Iterator[tuple[Dossier, bytes | None]]:
        tracer = Tracer(self._store)

        def read(submission: Submission) -> bytes | None:
            try:
                source = submission.source
                return self._store.sources.read(source.digest) if source else None
            except DamagedError:
                return None  # Its package keeps the verdict, and has no file.

        return ((Dossier.in_full(tracer, one), read(one)) for one in self._select(references))

    def _several(self, given: Several) -> Iterable[Submission]:
        """For a method that writes, where an empty list or filter must not mean the whole store."""
        references = (given,) if isinstance(given, Selection) else tuple(map(str, given))
        if not (given.names_something if isinstance(given, Selection) else references):
            raise MirrorError(
                "Name the submissions by their ids, or by filters that are not blank. "
                "An order or a limit alone is not enough."
            )
        return self._select(references)

    def _select(self, references: tuple[Chosen, ...]) -> Iterable[Submission]:
        """Unknown references are refused at once, and the rest is streamed."""
        groups = [
            (hit.submission for hit in Finder(self._store, chosen))
            if isinstance(chosen, Selection)
            else [self._resolve(chosen)]
            for chosen in references
        ]
        return _without_repeats(chain(*groups)) if groups else self._store.submissions

    def _resolve(self, reference: str | int) -> Submission:
        return self._store.submissions.resolve(str(reference))


def _without_repeats(submissions: Iterable[Submission]) -> Iterator[Submission]:
    seen = set()
    for submission in submissions:
        if submission.id not in seen:
            seen.add(submission.id)
            yield submission


def _paths(given: Iterable[str | os.PathLike[str]] | str | os.PathLike[str]) -> tuple[str, ...]:
    several = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(os.fspath(path) for path in several)


def _silent(_: object) -> None:
    pass
