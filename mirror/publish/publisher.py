"""The publish workflow: audit each board of a selection, and write the files of the site."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from mirror.audit.provenance import Tracer
from mirror.db.store import Store
from mirror.output.files import refuse_inside_store
from mirror.progress import OnProgress, Progress, Stage
from mirror.publish import layout
from mirror.publish.audits import Audit
from mirror.publish.command import publish_command
from mirror.publish.entries import Entries, Entry
from mirror.publish.folder import File, replace_site
from mirror.publish.pages import Pages, assets
from mirror.publish.receipts import Receipts
from mirror.publish.redaction import LocalPaths
from mirror.publish.sheets import as_csv, as_markdown
from mirror.publish.sources import DEFAULT, SourceRule, Sources
from mirror.publish.tables import Auditor, Kind, Row, Table, across_problems, by_entry, overall_row
from mirror.query.boards import list_boards
from mirror.query.finder import Finder
from mirror.query.selection import Selection
from mirror.ranking.rulings import RuledClaim
from mirror.results import BoardSummary, PublishReport
from mirror.values.errors import MirrorError
from mirror.values.rankings import Hit
from mirror.values.submissions import Submission


@dataclass
class _Chosen:
    submission: Submission
    #: A filter on the GPU or the ranking selects only some of its claims.
    claims: dict[RuledClaim, None] = field(default_factory=dict)


class _Listed(NamedTuple):
    """What the first page says of a board, once its audit is written and dropped."""

    folder: str
    name: str
    title: str | None
    entries: int
    left_out: int
    outcomes: dict[str, int]
    searched: int
    cheats: int


def publish(
    store: Store,
    folder: str,
    chosen: Sequence[Submission | Selection],
    sources: SourceRule | None,
    progress: OnProgress,
) -> PublishReport:
    if not folder:
        raise MirrorError("Name the folder to publish to.")
    target = Path(os.path.expanduser(folder))  # noqa: PTH111 (never raises)
    refuse_inside_store(str(target.absolute()), store.home)
    site = _Site(store, chosen or [Selection()], sources, progress)
    with store.verdicts.snapshot():
        removed = replace_site(target, site.files())
    return site.report(target / layout.INDEX, removed)


class _Site:
    def __init__(
        self,
        store: Store,
        chosen: Sequence[Submission | Selection],
        rule: SourceRule | None,
        progress: OnProgress,
    ) -> None:
        self._store, self._chosen, self._progress = store, chosen, progress
        named = [one if isinstance(one, Selection) else one.id for one in chosen]
        self._command = publish_command(named, rule)
        policies = (one.policy for one in chosen if isinstance(one, Selection) and one.policy)
        rule = next(policies, DEFAULT) if rule is None else rule
        places = (str(store.home), os.path.expanduser("~"), *store.submissions.local_places())  # noqa: PTH111
        self._paths = LocalPaths(places)
        tracer, self._receipts = Tracer(store), Receipts(store, self._paths)
        self._entries = Entries(tracer, Sources(tracer, rule, self._paths), self._receipts)
        self._pages = Pages(self._paths)
        self._finders: list[Finder] = []
        self._counts: Counter[str] = Counter()
        self._withheld: Counter[str] = Counter()
        self._keys: set[str] = set()

    def files(self) -> Iterator[File]:
        """The first page comes last, so that what it links to is there before it."""
        yield from assets()
        boards, listed = self._select(), []
        known = {one.board: one for one in list_boards(self._store, None, everything=False)}
        claimed: list[Table] = []
        overall: list[Row] = []
        self._counts["selected"] = sum(map(len, boards.values()))
        left_out = Counter({name: board.submissions for name, board in known.items()})
        left_out -= Counter({name: len(chosen) for name, chosen in boards.items()})
        for name in sorted(boards):
            audit = self._audit(name, known.get(name), boards.pop(name).values())
            audit = replace(audit, left_out=left_out[name])
            yield from self._entry_files(audit)
            yield from self._audit_files(audit)
            listed.append(_listed(audit))
            if tables := [table for table in audit.tables if table.kind is Kind.SPEEDUPS]:
                names = {row.entry.submission.id for table in tables for row in table.rows}
                overall += (row for row in audit.rows if row.entry.submission.id in names)
                claimed += tables
        speedups = None
        if len(problems := {row.entry.submission.board for row in overall}) > 1:
            others = sum(left_out[name] for name in problems.union(self._store.problems.names()))
            tables = across_problems(claimed)
            speedups = Audit(layout.SPEEDUPS, "speed-ups", None, tables, overall, left_out=others)
            yield from self._audit_files(speedups)
        for key in sorted(self._keys):
            yield layout.key_file(key), self._store.keys.get(key).public_key.encode()
        self._counts["boards"] = len(listed)
        listed.sort(key=lambda board: (-sum(board.outcomes.values()), -board.entries))
        yield self._pages.index_of(
            "", "index.html", boards=listed, speedups=speedups, command=self._command
        )

    def report(self, index: Path, removed: int) -> PublishReport:
        counts = self._counts
        return PublishReport(
            index=str(index),
            boards=counts["boards"],
            entries=counts["entries"],
            rerun=counts["rerun"],
            sources=counts["sources"],
            unlicensed=counts["unlicensed"],
            withheld=dict(self._withheld.most_common()),
            receipts=counts["receipts"],
            withheld_receipts=counts["withheld_receipts"],
            unsigned=counts["unsigned"],
            key_problem=self._receipts.problem if counts["unsigned"] else None,
            reports=counts["reports"],
            removed=removed,
        )

    def _select(self) -> dict[str, dict[str, _Chosen]]:
        """By board and by id."""
        boards: dict[str, dict[str, _Chosen]] = defaultdict(dict)
        reports = set()
        for one in self._chosen:
            finder = Finder(self._store, one if isinstance(one, Selection) else Selection())
            self._finders.append(finder)
            for hit in finder if isinstance(one, Selection) else [Hit(one)]:
                submission = hit.submission
                if submission.section:
                    reports.add(submission.id)
                    continue
                chosen = boards[submission.board].setdefault(submission.id, _Chosen(submission))
                chosen.claims |= dict.fromkeys(finder.claims(hit))
        self._counts["reports"] = len(reports)
        return boards

    def _audit(self, name: str, board: BoardSummary | None, chosen: Iterable[_Chosen]) -> Audit:
        selected = [(self._entry(one.submission), list(one.claims)) for one in chosen]
        auditor = Auditor(self._store, name, self._wants_device)
        rows = [overall_row(*one) for one in selected]
        self._counts["rerun"] += sum(row.was_run for row in rows)
        title, obstacle = (board.title, board.reason) if board else (None, None)
        obstacle = None if any(row.was_run for row in rows) else obstacle
        folder = layout.board_folder(name)
        return Audit(folder, name, title, auditor.tables(selected), rows, name, obstacle)

    def _wants_device(self, device: str) -> bool:
        return any(finder.wants_device(device) for finder in self._finders)

    def _entry(self, submission: Submission) -> Entry:
        entry, counts = self._entries.of(submission), self._counts
        source, signed = entry.findings and entry.findings.source, entry.signed
        if source and source.withheld:
            self._withheld[source.withheld] += 1
        counts.update(
            entries=1,
            sources=entry.shows_source,
            unlicensed=bool(source and source.is_unlicensed),
            receipts=len(signed.envelopes),
            withheld_receipts=signed.withheld,
            unsigned=signed.unsigned,
        )
        self._keys |= signed.keys
        self._progress(Progress(Stage.PUBLISHING, counts["entries"], counts["selected"]))
        return entry

    def _entry_files(self, audit: Audit) -> Iterator[File]:
        tables = by_entry(audit.tables)
        for row in audit.rows:
            if not (entry := row.entry).has_page:
                continue
            folder, name = layout.entry_folder(entry.submission.id), entry.submission.id
            own = dict(entry.findings.source.files if entry.findings else {})
            if entry.signed.envelopes:
                own[layout.RECEIPTS] = _lines(entry.signed.envelopes)
            yield from ((f"{folder}/{file}", content) for file, content in own.items())
            alone = Audit(folder, name, None, tables[name], [row], audit.board)
            yield self._pages.index_of(folder, "entry.html", entry=entry, board=audit, audit=alone)

    def _audit_files(self, audit: Audit) -> Iterator[File]:
        hide = self._paths.hidden
        yield f"{audit.folder}/{layout.CSV}", as_csv(audit, hide).encode()
        yield f"{audit.folder}/{layout.MARKDOWN}", as_markdown(audit, hide).encode()
        if audit.envelopes:
            yield f"{audit.folder}/{layout.RECEIPTS}", _lines(audit.envelopes)
        if audit.lists_ids:
            yield f"{audit.folder}/{layout.RERUN}", _lines(audit.rerun)
        yield self._pages.index_of(audit.folder, "audit.html", audit=audit, command=self._command)


def _listed(audit: Audit) -> _Listed:
    counts = len(audit.rows), audit.left_out, audit.outcomes, audit.searched, audit.cheats
    return _Listed(audit.folder, audit.name, audit.title, *counts)


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
