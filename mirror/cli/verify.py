"""`mirror verify`."""

import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace

import click
from rich.text import Text

from mirror.cli.filters import selection_options, warn_of_gaps
from mirror.cli.formats import write_list
from mirror.cli.options import (
    EXIT_CANNOT_RUN,
    EXIT_FOUND,
    home_option,
    list_format_option,
    open_mirror,
)
from mirror.cli.progress import progress_bar
from mirror.cli.run_options import fleet_options, run_options
from mirror.cli.terminal import badge, console, count, evidence_badge, print_paragraph, text
from mirror.reports import BatchReport, Verification
from mirror.selection import Selection
from mirror.values.errors import MirrorError
from mirror.values.evidence import Outcome
from mirror.values.orders import Fleet, RunOptions
from mirror.values.runs import NO_SANDBOX
from mirror.wording import safe

_NO_FAILURE = {Outcome.REPRODUCED, Outcome.CHECKED, Outcome.NOT_RUN}
_CSV_COLUMNS = [field.name for field in fields(Verification) if field.name != "marks"]


@click.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Run all that pass the filters.")
@click.option("--again", is_flag=True, help="With --all, also those that have been run here.")
@click.option("--file", metavar="PATH", help="Run this kernel, which need not be in the store.")
@click.option("--receipt", metavar="FILE", help="Then write their runs here, signed by our key.")
@selection_options
@run_options
@fleet_options
@list_format_option
@home_option
def verify(
    references: tuple[str, ...],
    everything: bool,
    again: bool,
    file: str | None,
    receipt: str | None,
    selection: Selection,
    options: RunOptions,
    fleet: Fleet | None,
    output_format: str,
) -> None:
    """Re-run submissions in a sandbox, and raise their evidence.

    Right outputs make a submission `checked`. On the GPU that its claim names, a time that bears
    out the claim makes it `reproduced`. The exit code is 1 if any kernel fails or is too slow,
    and 3 if none can be run here.

    --all goes on where an earlier batch stopped. With --file, --board names the kernel's board in
    place of its #!POPCORN line.

    --receipt signs each submission's newest and deciding run on each device, from earlier batches
    too, and also after Ctrl-C. Another store takes the file with `mirror import`.

    \b
    Examples:
      mirror verify 776985
      mirror verify --all --board matmul_v2 --gpu H100 --best-per-author
      mirror verify --all --receipt receipts.jsonl
      mirror verify --all --scheduler tls://head:8786 --certificate fleet.pem
      mirror verify --file kernel.py --board matmul_v2
    """
    if bool(references) + bool(file) + everything != 1:
        raise click.UsageError("Give one of these: ids, --all or --file.")
    filters = replace(selection, board=None) if file else selection
    if not everything and (again or filters != Selection()):
        raise click.UsageError("Filters and --again go with --all.")
    if file and receipt is not None:
        raise click.UsageError("A receipt is for a stored submission. Import the file first.")
    mirror, batch = open_mirror(), None
    results: list[Verification] = []
    with (
        _signing(receipt, references or (selection,), results),
        _reporting(results, output_format, is_stored=not file) as keep,
        progress_bar() as progress,
    ):
        if file:
            keep(mirror.verify_file(file, selection.board, options=options, fleet=fleet))
        elif everything:
            warn_of_gaps(selection)
            batch = mirror.verify_all(
                selection,
                again=again,
                options=options,
                fleet=fleet,
                progress=progress,
                on_result=keep,
            )
        else:
            results[:] = mirror.verify(
                *references, options=options, fleet=fleet, progress=progress, on_result=keep
            )
    if batch:
        _print_batch(batch, len(results))
    outcomes = {result.outcome for result in results}
    if outcomes - _NO_FAILURE:
        raise SystemExit(EXIT_FOUND)
    if outcomes == {Outcome.NOT_RUN}:
        raise SystemExit(EXIT_CANNOT_RUN)


@contextmanager
def _signing(
    path: str | None, chosen: Sequence[str | Selection], results: Sequence[Verification]
) -> Iterator[None]:
    """What is finished is signed, however the command ends."""
    if path is None:
        yield
        return
    mirror = open_mirror()
    mirror.write_receipts(path, *chosen, dry_run=True)
    was_refused = False
    try:
        yield
    except MirrorError:
        was_refused = not results
        raise
    finally:
        if not was_refused:
            # A run can take its submission out of the selection, as with --evidence reported.
            written = mirror.write_receipts(path, *chosen, *(result.id for result in results))
            said = f"Wrote {count(written, 'receipt')} to {path}."
            click.echo(safe(said if written else f"No run to sign: {path} is unwritten."), err=True)


@contextmanager
def _reporting(
    results: list[Verification], output_format: str, *, is_stored: bool
) -> Iterator[Callable[[Verification], None]]:
    """What is finished is reported, however the command ends."""

    def keep(result: Verification) -> None:
        results.append(result)
        if output_format == "table":
            _print_result(result, is_stored=is_stored)
        elif output_format == "jsonl":
            write_list([result], output_format, _CSV_COLUMNS)
            sys.stdout.flush()

    # Unwind as for Ctrl-C.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    has_ended = False
    try:
        yield keep
        has_ended = True
    finally:
        signal.signal(signal.SIGTERM, before)
        if output_format in ("json", "csv") and (results or has_ended):
            write_list(results, output_format, _CSV_COLUMNS)
        if results:
            click.echo(_tally(results), err=True)


def _tally(results: Sequence[Verification]) -> str:
    outcomes = Counter(result.outcome for result in results)
    tally = ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.items())
    sandboxes = sorted({each.sandbox for each in results if each.outcome is not Outcome.NOT_RUN})
    where = (" with no sandbox" if each == NO_SANDBOX else f" under {each}" for each in sandboxes)
    return f"{count(len(results), 'kernel')}{' or'.join(where)}: {tally}."


def _print_batch(batch: BatchReport, results: int) -> None:
    said = {
        f"{results - batch.runs:,} shared the run of an equal source.": results - batch.runs,
        f"{batch.already_run:,} had been run here before. --again repeats them.": batch.already_run,
        f"{batch.without_source:,} had no source to run.": batch.without_source,
    }
    if not (results or any(said.values())):
        click.echo("No submission passes the filters.", err=True)
    for sentence in filter(said.get, said):
        click.echo(sentence, err=True)


def _print_result(result: Verification, *, is_stored: bool) -> None:
    level = evidence_badge(result.evidence, result.disputed)
    change = "stays " if result.evidence is result.previous_evidence else None
    before = change or Text.assemble(badge(result.previous_evidence), " -> ")
    heading = Text.assemble(text(result.id, "bold"), "  ", badge(result.outcome))
    if is_stored:
        heading += Text.assemble("  (evidence ", before, level, ")")
    console().print(heading, soft_wrap=True)
    print_paragraph(text(result.reason), indent=2)
    for caveat in result.caveats:
        print_paragraph(text(f"Caveat: {caveat}", "yellow"), indent=2)
