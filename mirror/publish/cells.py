"""A table in words, as both the page and the Markdown give it."""

from collections.abc import Callable, Iterator
from pathlib import PureWindowsPath
from typing import NamedTuple

from mirror.output.text import count, short
from mirror.publish import layout
from mirror.publish.tables import Kind, Row, Table
from mirror.ranking.labels import describe_rank, describe_speedup
from mirror.values.claims import UNKNOWN_RUNNER
from mirror.values.evidence import RIGHT_OUTCOMES, Level, Outcome
from mirror.values.gpus import short_name
from mirror.values.licenses import LicenseStatus
from mirror.values.runs import CPU
from mirror.values.timing import format_seconds, format_with_error
from mirror.verify.evidence import failures, is_on_device

QUIET, BELOW = "quiet", "below"


class Piece(NamedTuple):
    text: str
    #: Its classes on a page. The text says all, since Markdown has none.
    style: str = ""
    #: A path from the top of the site.
    link: str | None = None


class Column(NamedTuple):
    title: str
    cell: Callable[[Row], Iterator[Piece]]
    style: str = ""


def title(table: Table) -> str:
    if table.kind is Kind.REST:
        return "Entries with no reported score and no time of ours"
    if table.kind is Kind.MEASURED and table.setting:
        return f"Measured on {table.setting.device}, {table.setting.profile}"
    runner = "unknown" if table.runner == UNKNOWN_RUNNER else table.runner
    gpu = table.gpu or "a GPU that is not named"
    over = f" over {short(table.baseline)}" if table.baseline else ""
    parts = (
        f"Speed-ups{over} on {gpu}" if table.kind is Kind.SPEEDUPS else f"Times on {gpu}",
        None if runner in (None, short_name(gpu)) else f"runner {runner}",
        table.profile or "timing unknown",
        table.case and f"case ({table.case})",
    )
    return ", ".join(filter(None, parts))


def notes(table: Table) -> Iterator[str]:
    if table.kind is Kind.MEASURED:
        yield "None of these has a reported time that was taken on this device in this way."
    elif table.setting:
        yield f"Our times were taken on {table.setting.device}."
    elif table.kind is Kind.SPEEDUPS:
        yield "Speed-ups are not ranked. Ours is over the same baseline, on the same GPU model."
    yield from dict.fromkeys(row.rank_caveat for row in table.rows if row.rank_caveat)


def columns(table: Table) -> list[Column]:
    return [Column("Entry", _entry, "name"), *_FIGURES[table.kind], *_VERDICTS]


def entry_page(row: Row, anchor: str = "") -> str | None:
    page = f"{layout.entry_folder(row.entry.submission.id)}/{layout.INDEX}{anchor}"
    return page if row.entry.has_page else None


def outcome_word(row: Row) -> str:
    is_replicated = row.outcome is Outcome.REPRODUCED and row.evidence.level is Level.REPLICATED
    return Level.REPLICATED if is_replicated else row.outcome or "not re-run"


def _badge(word: str, style: str | None = None, link: str | None = None) -> Piece:
    return Piece(word, f"badge {style or word}", link)


def _entry(row: Row) -> Iterator[Piece]:
    submission = row.entry.submission
    yield Piece(submission.id, link=entry_page(row))
    # A file's id is only digits of its digest.
    file = PureWindowsPath(submission.file_name or "").name if submission.number is None else ""
    names = (short(file), submission.author and f"by {short(submission.author)}")
    if any(names):
        yield Piece(" ".join(filter(None, names)), BELOW)


def _reported(row: Row) -> Iterator[Piece]:
    if row.claim and row.claim.seconds:
        yield Piece(format_seconds(row.claim.seconds))
    if row.is_impossible:
        yield _badge("impossible")


def _reported_rank(row: Row) -> Iterator[Piece]:
    rank = describe_rank(row.rank, row.of, row.is_tied)
    yield Piece(rank) if rank else Piece("unranked", QUIET)


def _ours(row: Row) -> Iterator[Piece]:
    if (ours := row.measured) is None:
        yield Piece("none", QUIET)
        return
    yield Piece(format_with_error(ours.seconds, ours.error))
    if row.claim and row.claim.seconds:
        ratio = ours.seconds / row.claim.seconds
        yield Piece(f"{ratio:,.2f}\N{MULTIPLICATION SIGN} the reported", BELOW)


def _our_rank(row: Row) -> Iterator[Piece]:
    rank = row.measured and describe_rank(row.measured.rank, row.measured.of, row.measured.is_tied)
    yield Piece(rank) if rank else Piece("none", QUIET)


def _reported_speedup(row: Row) -> Iterator[Piece]:
    if row.claim:
        yield Piece(describe_speedup(row.claim.speedup, row.claim.baseline) or "")


def _our_speedup(row: Row) -> Iterator[Piece]:
    if ours := row.speedup:
        yield Piece(describe_speedup(ours.ratio, ours.baseline) or "")
        yield Piece(f"±{ours.error:.1%}", BELOW)
    else:
        yield Piece("none", QUIET)


def _outcome(row: Row) -> Iterator[Piece]:
    if (run := row.run) is None:
        yield Piece(outcome_word(row), QUIET)
        if row.entry.runs:
            yield Piece("on this version of the problem", BELOW)
        return
    yield _badge(outcome_word(row), link=entry_page(row, "#runs"))
    if row.evidence.disputed:
        yield _badge("disputed")
    if not (row.claim and is_on_device(row.claim, run.device)):
        yield Piece(f"on {'the CPU' if run.device == CPU else run.device}", BELOW)
    for failure in failures(row.entry.runs):
        if failure != f"{run.result} on {run.device}":
            yield _badge(failure, "failed")
    if row.outcome not in RIGHT_OUTCOMES and row.entry.submission.board_inferred_from:
        yield _badge("board only inferred", "doubt")
    if run.degenerate:
        yield _badge("degenerate problem", "doubt")
    if row.assessment and (caveats := row.assessment.caveats):
        yield Piece(count(len(caveats), "caveat"), BELOW)


def _signs(row: Row) -> Iterator[Piece]:
    for severity, name in dict.fromkeys((sign.severity, sign.name) for sign in row.entry.signs):
        yield _badge(f"{severity}: {name}", severity, entry_page(row, "#signs"))
    if not row.entry.is_searched:
        yield Piece("not searched", QUIET)
    elif not row.entry.signs:
        yield Piece("none found")


def _board_verdict(row: Row) -> Iterator[Piece]:
    verdict, status = row.ruling.verdict, row.ruling.status
    if verdict is None:
        yield Piece("not known", QUIET)
    elif row.ruling.leaves_out:
        yield _badge(verdict)
        if status and status != verdict:
            yield Piece(f"as {short(status, 24)}", BELOW)
    else:
        yield Piece(verdict)


def _license(row: Row) -> Iterator[Piece]:
    if (findings := row.entry.findings) is None:
        yield Piece(row.entry.source_state, QUIET)
        return
    if findings.license:
        yield Piece(short(findings.license))
    if findings.license_status not in (LicenseStatus.CONCLUDED, LicenseStatus.CURATED):
        yield _badge(findings.license_status)


_REPORTED = (Column("Reported", _reported, "number"), Column("Rank", _reported_rank, "number"))
_OURS = (Column("Ours", _ours, "number"), Column("Our rank", _our_rank, "number"))
_FIGURES = {
    Kind.TIMES: (*_REPORTED, *_OURS),
    Kind.SPEEDUPS: (
        Column("Reported", _reported_speedup, "number"),
        Column("Ours", _our_speedup, "number"),
    ),
    Kind.MEASURED: _OURS,
    Kind.CASE: _REPORTED,
    Kind.REST: (),
}
_VERDICTS = (
    Column("Outcome", _outcome),
    Column("Signs of cheating", _signs),
    Column("Board's verdict", _board_verdict),
    Column("Licence", _license),
)
