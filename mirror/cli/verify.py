"""`mirror verify`."""

import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace

import click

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
from mirror.cli.verifications import describe_summary, describe_toolchains, print_verification
from mirror.output.text import count, safe
from mirror.query.selection import Selection
from mirror.results import BatchReport, Verification
from mirror.values.errors import MirrorError
from mirror.values.evidence import Outcome
from mirror.values.orders import Fleet, RunOptions
from mirror.values.references import Baseline, Dialect
from mirror.values.runs import NO_SANDBOX, Work
from mirror.verify.references import read_reference
from mirror.verify.speedups import summarize

_NO_FAILURE = {Outcome.REPRODUCED, Outcome.CHECKED, Outcome.NOT_RUN}
_NESTED = ("marks", "versions", "cases", "mismatch", "output", "work", "speedups")
_CSV_COLUMNS = [
    *(field.name for field in fields(Verification) if field.name not in _NESTED),
    *(f"work.{field.name}" for field in fields(Work)),
]
_NO_SPEEDUP = (
    "No speed-up was measured. --baseline needs a problem with a reference, and a right solution "
    "that is timed on a GPU, in a sandbox. A run's reason and caveats name any other cause."
)


@click.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Run every submission that matches.")
@click.option("--again", is_flag=True, help="With --all, also repeat earlier runs.")
@click.option(
    "--file",
    "files",
    metavar="PATH",
    multiple=True,
    help="Run this kernel file. It need not be in the store. Can be repeated.",
)
@click.option(
    "--case",
    "cases",
    metavar="SHAPE",
    multiple=True,
    help="With --file, a shape to use in place of the board's. Can be repeated.",
)
@click.option(
    "--reference",
    "problem",
    metavar="PROBLEM",
    help="With --file, grade against this KernelBench-style .py file, or this definition.",
)
@click.option(
    "--dialect",
    type=click.Choice([dialect.value for dialect in Dialect]),
    help="With --reference, whose tolerance and settings to use.",
)
@click.option(
    "--baseline",
    "baselines",
    type=click.Choice([baseline.value for baseline in Baseline]),
    multiple=True,
    help="What a speed-up is over. Can be repeated. By default the claim's, else eager.",
)
@click.option("--receipt", metavar="FILE", help="Afterwards, write signed receipts to FILE.")
@selection_options
@run_options
@fleet_options
@list_format_option
@home_option
def verify(
    references: tuple[str, ...],
    everything: bool,
    again: bool,
    files: tuple[str, ...],
    cases: tuple[str, ...],
    problem: str | None,
    dialect: str | None,
    baselines: tuple[str, ...],
    receipt: str | None,
    selection: Selection,
    toolchains: list[RunOptions],
    fleet: Fleet | None,
    output_format: str,
) -> None:
    """Re-run submissions in a sandbox, to check their outputs and their times.

    If a kernel's outputs are right, its evidence level becomes `checked`. If the judge's own clock
    also confirms its reported time, on the GPU that it was reported for, the level becomes
    `reproduced`. The exit code is 1 if any kernel fails or is too slow, and 3 if none can be run
    on this machine.

    --all skips what has already been run, so it resumes an interrupted batch. Unless --sort gives
    an order, it takes those with signs of cheating first.

    With ids, --board runs submissions whose board is unknown or was inferred. A file that passes
    moves to that board, and keeps its id. A run that fails there is not stored.

    --file takes the kernel's board from --board, or else from its #!POPCORN line. If you also give
    a benchmark report's id, the kernel is timed on the shapes in that report.

    --reference grades the file as a solution to a problem of your own, or of KernelBench,
    FlashInfer Trace or SOL-ExecBench. On a GPU it also gives the speed-up over the problem's code.

    --receipt signs, for each submission and device, the newest run and the run that decides its
    level. That includes runs from earlier batches, and happens after Ctrl-C too. Another store
    reads the file with `mirror import`.

    \b
    Examples:
      mirror verify 776985
      mirror verify kernels/fast.py --board trimul
      mirror verify --all --board matmul_v2 --gpu H100 --best-per-author
      mirror verify --all --receipt receipts.jsonl
      mirror verify --all --scheduler tls://head:8786 --certificate fleet.pem
      mirror verify --file kernel.py --file other.py --board matmul_v2
      mirror verify --file kernel.py --board matmul_v2 --case m=512,n=512,k=64
      mirror verify --file new.py --reference problem.py --baseline eager --baseline compile
      mirror verify REPORT --file examples/kernels/linear_int8.py
      mirror verify 776985 --python old/bin/python --python new/bin/python
    """
    if everything == bool(references or files) or (files and len(references) > 1):
        raise click.UsageError("Say what to run: ids, --all, --file, or a report's id with --file.")
    filters = selection if everything else replace(selection, board=None)
    if not everything and (again or filters != Selection()):
        raise click.UsageError("Filters and --again can only be used with --all.")
    if cases and (references or not files):
        raise click.UsageError("--case needs --file, and no id.")
    if problem is not None and (references or not files):
        raise click.UsageError("--reference needs --file, and no id.")
    if problem is None and (dialect or (files and baselines)):
        raise click.UsageError(f"--{'dialect' if dialect else 'baseline'} needs --reference.")
    if files and receipt is not None:
        raise click.UsageError("--receipt needs a stored submission. Import the file first.")
    if everything and len(toolchains) > 1:
        raise click.UsageError("--all takes one --python. To compare two, give ids or --file.")
    _check_later_pythons(toolchains)
    reference = None if problem is None else read_reference(problem, dialect)
    mirror, batch, board = open_mirror(), None, selection.board
    results: list[Verification] = []
    with (
        _signing(receipt, references or (selection,), results),
        _reporting(results, output_format, is_stored=bool(references or everything)) as keep,
        progress_bar() as progress,
    ):
        for options in toolchains:
            if files and references:
                for file in files:
                    keep(
                        mirror.verify_report(
                            references[0], file, board, options=options, fleet=fleet
                        )
                    )
            elif files:
                mirror.verify_files(
                    *files,
                    board=board,
                    cases=cases,
                    reference=reference,
                    baselines=baselines,
                    options=options,
                    fleet=fleet,
                    on_result=keep,
                )
            elif references:
                # They are kept as they end, and then put in the order that was given.
                before = len(results)
                results[before:] = mirror.verify(
                    *references,
                    board=board,
                    baselines=baselines,
                    options=options,
                    fleet=fleet,
                    progress=progress,
                    on_result=keep,
                )
            else:
                warn_of_gaps(selection)
                batch = mirror.verify_all(
                    selection,
                    again=again,
                    baselines=baselines,
                    options=options,
                    fleet=fleet,
                    progress=progress,
                    on_result=keep,
                )
    if batch:
        _print_batch(batch, len(results))
    summary = batch.grading if batch else summarize(results)
    if summary and summary.measured.solutions > 1:
        click.echo(describe_summary(summary), err=True)
    # The summary covers the earlier runs of a resumed batch too.
    if baselines and results and not (summary and summary.measured.geometric_mean):
        click.echo(_NO_SPEEDUP, err=True)
    for sentence in describe_toolchains(results) if len(toolchains) > 1 else ():
        click.echo(safe(sentence), err=output_format != "table")
    outcomes = {result.outcome for result in results}
    if outcomes - _NO_FAILURE:
        raise SystemExit(EXIT_FOUND)
    if outcomes == {Outcome.NOT_RUN}:
        raise SystemExit(EXIT_CANNOT_RUN)


def _check_later_pythons(toolchains: Sequence[RunOptions]) -> None:
    """Refuse a mistyped second Python now, and not after all the runs under the first."""
    from mirror.kernels.runner.toolchain import inspect_toolchain

    for later in toolchains[1:]:
        inspect_toolchain(str(later.python or sys.executable))


@contextmanager
def _signing(
    path: str | None, chosen: Sequence[str | Selection], results: Sequence[Verification]
) -> Iterator[None]:
    """Sign the finished runs, even if the command fails or is interrupted."""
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
            nothing = f"No run to sign, so {path} was not written."
            click.echo(safe(said if written else nothing), err=True)


@contextmanager
def _reporting(
    results: list[Verification], output_format: str, *, is_stored: bool
) -> Iterator[Callable[[Verification], None]]:
    """Report the finished runs, even if the command fails or is interrupted."""

    def keep(result: Verification) -> None:
        results.append(result)
        if output_format == "table":
            print_verification(result, with_level=is_stored)
        elif output_format == "jsonl":
            write_list([result], output_format, _CSV_COLUMNS)
            sys.stdout.flush()

    # Unwind as for Ctrl-C, unless the signal is ignored, as under nohup.
    before = {
        number: signal.signal(number, lambda received, _: sys.exit(128 + received))
        for number in (signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN
    }
    has_ended = False
    try:
        yield keep
        has_ended = True
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if output_format in ("json", "csv") and (results or has_ended):
            write_list(results, output_format, _CSV_COLUMNS)
        if results:
            click.echo(_tally(results), err=True)


def _tally(results: Sequence[Verification]) -> str:
    outcomes = Counter(result.outcome for result in results)
    tally = ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.items())
    ran = (result for result in results if result.outcome is not Outcome.NOT_RUN)
    sandboxes = sorted({result.sandbox for result in ran})
    where = (" with no sandbox" if name == NO_SANDBOX else f" under {name}" for name in sandboxes)
    noun = "kernel" if len({result.id for result in results}) == len(results) else "run"
    return f"{count(len(results), noun)}{' or'.join(where)}: {tally}."


def _print_batch(batch: BatchReport, results: int) -> None:
    not_run = {
        "shared the run of a submission with the same source": results - batch.runs,
        "had been run before. Use --again to repeat them": batch.already_run,
        "had no source to run": batch.without_source,
    }
    said = [f"{number:,} {why}." for why, number in not_run.items() if number]
    if said or not results:
        click.echo("\n".join(said) or "No submission matches the filters.", err=True)
