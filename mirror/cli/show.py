"""`mirror show`."""

from collections.abc import Iterator, Sequence

import click
from rich.text import Text

from mirror.cli.benchmarks import print_benchmark
from mirror.cli.curate import print_curations
from mirror.cli.formats import write_json
from mirror.cli.options import format_option, home_option, open_mirror
from mirror.cli.origins import print_origins
from mirror.cli.signs import print_signs
from mirror.cli.techniques import print_techniques
from mirror.cli.terminal import (
    badge,
    console,
    evidence_badge,
    print_facts,
    print_heading,
    print_paragraph,
    print_section,
    print_table,
    text,
)
from mirror.cli.verifications import print_remeasurements
from mirror.output.text import short
from mirror.ranking.labels import (
    board_label,
    describe_rank,
    describe_speedup,
    is_upper_bound,
    other_reasons,
    rank_caveats,
)
from mirror.results import ClaimedSpeedup, Measurement, RunReport, SubmissionReport
from mirror.values.claims import Claim
from mirror.values.licenses import LicenseVerdict
from mirror.values.submissions import Copy
from mirror.values.timing import format_seconds, format_with_error, measured_seconds

_TIME = "%Y-%m-%d %H:%M:%S UTC"
_MOST_SHOWN = 200


@click.command()
@click.argument("reference", metavar="ID")
@format_option
@home_option
def show(reference: str, output_format: str) -> None:
    """Show everything that is known about one submission.

    ID is its full id, its number, a file's path, or the first 12 or more digits of its content or
    revision digest.

    \b
    Examples:
      mirror show 777276
      mirror show kernelbot-matmul-v2-777276 --format json
    """
    report = open_mirror().show(reference)
    if output_format == "json":
        write_json(report)
        return
    console().print(text(report.id, "bold"), soft_wrap=True)
    print_facts(_identity(report))
    kept = ((name, short(str(value), _MOST_SHOWN)) for name, value in report.columns.items())
    print_section("Your columns", ("Name", "Value"), kept)
    _print_copies(report.copies)
    _print_license(report.license)
    print_curations(report.curations)
    if report.benchmark:
        print_benchmark(report.benchmark)
        print_remeasurements(report.remeasurements)
        return
    if report.source:
        print_heading("Origins")
        print_origins(report.origins, report.common_share)
        print_techniques(report, report.analysis_problem)
        print_signs(report, report.analysis_problem)
    _print_measurements(report)
    if report.runs:
        print_heading("Runs")
    for run in report.runs:
        apart = f"not counted ({run.outcome} under another version of the problem)"
        _print_run(run, badge(run.outcome) if run.is_current else text(apart, "yellow"))
    if report.uncounted_runs:
        print_heading("Receipts that no trusted key signed")
    for run in report.uncounted_runs:
        _print_run(run, text(f"not counted (it says {run.outcome})", "yellow"))


def _identity(report: SubmissionReport) -> Iterator[tuple[str, object]]:
    yield "Board", report.board
    if report.board_inferred_from:
        yield "", text(f"inferred from {report.board_inferred_from}", "yellow")
    if report.problem:
        yield (
            "Problem",
            report.problem + (f" (graded as {report.dialect})" if report.dialect else ""),
        )
    if report.reference:
        yield "", text(f"{report.reference.size:,} bytes, {report.reference.digest}", "dim")
    yield "Author", report.author
    yield "Submitted", report.submitted and report.submitted.strftime(_TIME)
    yield "Imported", report.imported and report.imported.strftime(_TIME)
    yield "Previous", report.previous
    yield "Next", report.next
    yield "Evidence", evidence_badge(report.evidence, report.disputed, report.failures)
    if report.board_reason:
        verdict = badge(report.board_verdict or "unknown")
        yield "Board's verdict", Text.assemble(verdict, "  ", text(report.board_reason, "dim"))
    if tombstone := report.tombstone:
        reason = f": {tombstone.reason}" if tombstone.reason else ""
        yield "Source", text(f"taken down on {tombstone.date:%Y-%m-%d}{reason}", "red")
        return
    if report.source is None:
        yield "Source", text("not mirrored", "yellow")
        listed = {listing.content.digest for listing in report.listings if listing.content}
        yield from (("Listed as", digest) for digest in sorted(listed))
    else:
        source = report.source
        yield "Source", f"{source.file_name or 'unnamed'}, {source.size:,} bytes"
        yield "Git ref", source.git_ref
        yield "Content", source.digest
    for revision in report.revisions:
        yield "Alias" if revision.alias_reason else "Revision", revision.digest
        if note := ": ".join(filter(None, (revision.gpu, revision.alias_reason))):
            yield "", text(note, "dim")


def _print_copies(copies: Sequence[Copy]) -> None:
    rows = (
        (
            copy.date and f"{copy.date:%Y-%m-%d}",
            copy.commit and copy.commit[:12],
            copy.terms,
            f"{copy.location} {copy.path}",
        )
        for copy in copies
    )
    print_section("Found in", ("Date", "Commit", "Terms", "Location"), rows)


def _print_license(verdict: LicenseVerdict) -> None:
    print_heading("Licence")
    reasons = text(", ".join(verdict.reasons), "dim")
    print_facts(
        [
            ("Status", Text.assemble(badge(verdict.status), "  ", reasons)),
            ("Declared", verdict.declared),
            ("Detected", ", ".join(verdict.detected) or None),
            ("Concluded", verdict.concluded),
            ("Dataset terms", verdict.dataset_terms),
        ]
    )
    print_paragraph(verdict.explanation, indent=2)


def _print_measurements(report: SubmissionReport) -> None:
    print_heading("Measurements")
    rows = (
        *map(_timed_row, report.measurements),
        *map(_speedup_row, report.claimed_speedups),
        *(_untimed_row(claim) for claim in report.untimed_claims if not claim.speedup),
    )
    if not print_table(("GPU", "Time", "Origin", "Evidence", "Rank", "For"), rows, indent=2):
        print_paragraph("None reported.", indent=2)
    for note in (*other_reasons(report), *rank_caveats(report.measurements)):
        print_paragraph(text(note, "yellow"), indent=2)


def _timed_row(measurement: Measurement) -> tuple[object, ...]:
    seconds = measured_seconds(measurement.seconds, measurement.judge_seconds)
    bound = "at most " if is_upper_bound(measurement) else ""
    time = text(bound + format_with_error(seconds, measurement.error))
    if measurement.impossible and measurement.floor_seconds:
        floor = format_seconds(measurement.floor_seconds)
        time += text(f" (impossible: the physical floor is {floor})", "red")
    rank = describe_rank(measurement.rank, measurement.of, measurement.is_tied)
    level = measurement.evidence and evidence_badge(measurement.evidence, measurement.disputed)
    subject = _subject(measurement.case or "score", measurement.mode, measurement.passed)
    if measurement.passed is not False and (label := board_label(measurement)):
        subject += text(f", {label}", "red")
    return measurement.gpu, time, measurement.origin, level, rank, subject


def _speedup_row(claimed: ClaimedSpeedup) -> tuple[object, ...]:
    figure = describe_speedup(claimed.speedup, claimed.baseline)
    subject = _subject(
        f"speed-up, {claimed.case}" if claimed.case else "speed-up", None, claimed.passed
    )
    level = evidence_badge(claimed.evidence, claimed.disputed)
    return claimed.gpu, figure, "reported", level, None, subject


def _untimed_row(claim: Claim) -> tuple[object, ...]:
    time = text(claim.invalid_time and f"{claim.invalid_time} (not a time)", "yellow")
    subject = _subject(claim.case or "run", claim.mode, claim.passed)
    return claim.gpu, time, "reported", None, None, subject


def _subject(name: str, mode: str | None, passed: bool | None) -> Text:
    subject = text(name if mode in (None, "leaderboard") else f"{name} ({mode})")
    return subject + text(", failed", "red") if passed is False else subject


def _print_run(run: RunReport, verdict: Text) -> None:
    place = text(f"  {run.started.strftime(_TIME)}  {run.device}")
    print_paragraph(Text.assemble(verdict, place), indent=2)
    vouchers = " and by ".join(voucher.label for voucher in run.vouchers)
    print_paragraph(f"Vouched for by {vouchers}.", indent=4)
    print_paragraph(run.reason, indent=4)
    if run.speedups:
        ratios = (describe_speedup(speedup.ratio, speedup.baseline) for speedup in run.speedups)
        print_paragraph(f"Measured speed-up: {', '.join(filter(None, ratios))}.", indent=4)
    if run.work:
        print_paragraph(f"Work in one call: {run.work}.", indent=4)
    for caveat in run.caveats:
        print_paragraph(text(f"Caveat: {caveat}", "yellow"), indent=4)
    setup = (
        ("sandbox", run.sandbox),
        ("problem version", run.problem_version),
        *run.versions.items(),
    )
    details = ", ".join(f"{name} {value}" for name, value in setup if value)
    print_paragraph(text(details, "dim"), indent=4)
