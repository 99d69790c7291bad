"""An audit as Markdown, for a forum or a README, and as CSV, with the figures unrounded."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator

from mirror.output import markdown
from mirror.output.serialization import csv_cell
from mirror.publish import cells, layout
from mirror.publish.audits import Audit
from mirror.publish.method import METHOD
from mirror.publish.tables import Kind, Row, Table
from mirror.verify.evidence import failures

#: Takes local paths out of a text.
Hide = Callable[[str], str]


def as_markdown(audit: Audit, hide: Hide) -> str:
    return "\n\n".join(filter(None, _blocks(audit, hide))) + "\n"


def as_csv(audit: Audit, hide: Hide) -> str:
    records = [_record(table, row) for table in audit.tables for row in table.rows]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(records[0])
    writer.writerows([hide(csv_cell(value)) for value in record.values()] for record in records)
    return text.getvalue()


def _blocks(audit: Audit, hide: Hide) -> Iterator[str]:
    def text(*words: str | None) -> str:
        return markdown.escaped(hide(" ".join(filter(None, words))))

    def table(headers: Iterable[str], rows: Iterable[Iterable[str | None]]) -> str:
        return markdown.table([*headers], ([hide(cell or "") for cell in row] for row in rows))

    yield f"# Audit of {text(audit.name, audit.title and f'({audit.title})')}"
    yield audit.summary
    for one in audit.tables:
        columns = cells.columns(one)
        yield f"## {text(cells.title(one))}"
        rows = ([_joined(column.cell(row)) for column in columns] for row in one.rows)
        yield table((column.title for column in columns), rows)
        yield from map(text, cells.notes(one))
    yield "## Machine"
    machines = ((*machine, runs) for machine, runs in audit.machines.items())
    headers = "Device", "Software", "Sandbox", "Timing", "Signer's key", "Runs"
    yield table(headers, machines) or "Nothing was run."
    yield "## Method"
    profiles = {f"`{profile}`": profile.meaning for profile in audit.profiles}
    yield "\n".join(f"- **{term}.** {meaning}" for term, meaning in (METHOD | profiles).items())
    yield "## Repeating it"
    if audit.obstacle:
        yield text(f"On the publisher's machine mirror could not run it: {audit.obstacle}.")
    yield audit.verify_needs
    yield markdown.fenced("sh", [hide(audit.verify_command)])
    if audit.envelopes:
        yield f"The signed receipts are in [{layout.RECEIPTS}]({layout.RECEIPTS})."
    yield from audit.receipt_gaps
    yield from map(text, audit.credits)


def _joined(pieces: Iterable[cells.Piece]) -> str:
    first, *rest = pieces
    return first.text + "".join(
        f" ({piece.text})" if piece.style == cells.BELOW else f", {piece.text}" for piece in rest
    )


def _record(table: Table, row: Row) -> dict[str, object]:
    submission, findings, ours = row.entry.submission, row.entry.findings, row.measured
    ratio = row.claim if table.kind is Kind.SPEEDUPS else None
    time = None if ratio else row.claim
    return {
        "id": submission.id,
        "board": submission.board,
        "board_inferred": submission.board_inferred_from is not None,
        "author": submission.author,
        "gpu": table.gpu,
        "runner": table.runner,
        "profile": table.profile,
        "case": table.case,
        "reported_seconds": time and time.seconds,
        "reported_rank": row.rank,
        "reported_of": row.of,
        "reported_tie": row.rank and row.is_tied,
        "impossible": time and row.is_impossible,
        "measured_device": ours and ours.device,
        "measured_profile": ours and ours.profile,
        "measured_seconds": ours and ours.seconds,
        "measured_error": ours and ours.error,
        "measured_rank": ours and ours.rank,
        "measured_of": ours and ours.of,
        "measured_tie": ours and ours.is_tied,
        "baseline": ratio and ratio.baseline,
        "reported_speedup": ratio and ratio.speedup,
        "measured_speedup": row.speedup and row.speedup.ratio,
        "speedup_error": row.speedup and row.speedup.error,
        "outcome": row.outcome or "not re-run",
        "outcome_device": row.run and row.run.device,
        "evidence": row.evidence.level,
        "disputed": row.evidence.disputed,
        "failures": list(failures(row.entry.runs)),
        "caveats": row.assessment and len(row.assessment.caveats),
        "signs": [*dict.fromkeys(f"{sign.severity}: {sign.name}" for sign in row.entry.signs)],
        "signs_searched": row.entry.is_searched,
        "board_verdict": row.ruling.verdict,
        "board_status": row.ruling.status,
        "license": findings and findings.license,
        "license_status": findings and findings.license_status,
        "source": row.entry.source_state,
    }
