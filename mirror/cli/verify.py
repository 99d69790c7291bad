"""`mirror verify`."""

import signal
import sys
from collections import Counter
from dataclasses import fields
from typing import Any

import click
from rich.text import Text

from mirror.cli.formats import write_list
from mirror.cli.options import (
    EXIT_CANNOT_RUN,
    EXIT_FOUND,
    home_option,
    list_format_option,
    open_mirror,
)
from mirror.cli.terminal import badge, console, count, evidence_badge, print_paragraph, text
from mirror.reports import Verification
from mirror.values.evidence import Outcome
from mirror.values.runs import NO_SANDBOX

_NO_FAILURE = {Outcome.REPRODUCED, Outcome.CHECKED, Outcome.NOT_RUN}
_CSV_COLUMNS = [field.name for field in fields(Verification) if field.name != "marks"]


@click.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.option("--file", metavar="PATH", help="Run this kernel, which need not be in the store.")
@click.option("--board", metavar="NAME", help="Its board.  [default: its #!POPCORN line]")
@click.option(
    "--problems",
    metavar="FOLDER",
    help="A checkout of gpu-mode/reference-kernels, for other boards. Its code runs unconfined.",
)
@click.option(
    "--device", type=click.Choice(["cpu", "gpu"]), help="[default: the GPU, if torch sees one]"
)
@click.option(
    "--sandbox",
    type=click.Choice(["bubblewrap", "landlock"]),
    help="[default: the first of these that works]",
)
@click.option(
    "--unsafe-no-sandbox",
    is_flag=True,
    help="Run kernels with all of your rights. Such a run reproduces no time.",
)
@click.option("--python", metavar="PATH", help="Run kernels in this Python. It needs only torch.")
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="For the tests, and again for the timing.  [default: the board's; 90 on a CPU]",
)
@click.option(
    "--memory",
    "memory_gib",
    type=float,
    metavar="GIB",
    help="A kernel's share of host memory.  [default: 24; 4 on a CPU]",
)
@list_format_option
@home_option
def verify(
    references: tuple[str, ...],
    file: str | None,
    board: str | None,
    output_format: str,
    **options: Any,
) -> None:
    """Re-run submissions in a sandbox, and raise their evidence.

    Right outputs make a submission `checked`. On the GPU that its claim names, a time that bears
    out the claim makes it `reproduced`. The exit code is 1 if any kernel fails or is too slow,
    and 3 if none can be run here.

    \b
    Examples:
      mirror verify 776985
      mirror verify 776985 777276 --sandbox landlock --format json
      mirror verify --file kernel.py --board matmul_v2
    """
    from mirror.verifying import RunOptions

    if bool(references) == bool(file):
        raise click.UsageError("Give either ids or --file.")
    if board and not file:
        raise click.UsageError("--board goes with --file. A stored submission knows its board.")
    mirror, chosen = open_mirror(), RunOptions(**options)
    # Unwind as for Ctrl-C, so that the run's folder is removed.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, before))
    as_table = output_format == "table"
    with console(stderr=True).status("Starting") as status:

        def on_result(result: Verification) -> None:
            status.stop()
            if as_table:
                _print_result(result, is_stored=not file)

        def on_start(name: str) -> None:
            status.update(text(f"Running {name}"))
            status.start()

        if file:
            on_start(file)
            results = [mirror.verify_file(file, board, options=chosen)]
            on_result(results[0])
        else:
            results = mirror.verify(
                *references, options=chosen, on_start=on_start, on_result=on_result
            )
    if not as_table:
        write_list(results, output_format, _CSV_COLUMNS)
    outcomes = Counter(result.outcome for result in results)
    tally = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.items())
    sandbox = results[0].sandbox
    where = "with no sandbox" if sandbox == NO_SANDBOX else f"under {sandbox}"
    click.echo(f"{count(len(results), 'kernel')} {where}: {tally}.", err=True)
    if outcomes.keys() - _NO_FAILURE:
        raise SystemExit(EXIT_FOUND)
    if outcomes.keys() == {Outcome.NOT_RUN}:
        raise SystemExit(EXIT_CANNOT_RUN)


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
