"""`mirror export`."""

from contextlib import nullcontext
from dataclasses import replace

import click

from mirror.cli.filters import chosen, selection_options
from mirror.cli.options import EXIT_FOUND, home_option, open_mirror
from mirror.cli.progress import progress_bar
from mirror.output.text import count, listed, safe
from mirror.query.selection import Selection
from mirror.results import ExportReport
from mirror.values.board_verdicts import BoardVerdict

_MOST_NAMED = 10


@click.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    default="-",
    help="The file to write.  [default: standard output]",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["jsonl", "parquet"]),
    help="The file format.  [default: by FILE's suffix]",
)
@click.option(
    "--drop-duplicates",
    is_flag=True,
    help="Where sources are identical or nearly so, keep only the first.",
)
@click.option("--drop-disputed", is_flag=True, help="Skip submissions that a re-run disputes.")
@selection_options
@home_option
def export(
    references: tuple[str, ...],
    output: str,
    output_format: str | None,
    drop_duplicates: bool,
    drop_disputed: bool,
    selection: Selection,
) -> None:
    """Write submissions to a dataset file, with their licences.

    Each row holds a submission's exact source, techniques, reported times, evidence level, licence
    and attribution. With no ID and no filter, all are written. `mirror import` reads the file back.

    \b
    Examples:
      mirror export --output all.parquet
      mirror export --board matmul_v2 --sort time --drop-duplicates --drop-disputed -o train.jsonl
      mirror export --policy policy.toml --use train -o train.parquet
      mirror export 776985 777276 > two.jsonl
    """
    if drop_disputed:
        if selection.disputed or references:
            raise click.UsageError("--drop-disputed cannot be combined with ids or --disputed.")
        selection = replace(selection, drop_disputed=True)
    # On a terminal, the bar takes over standard output while it is drawn.
    with nullcontext() if output == "-" else progress_bar() as progress:
        report = open_mirror().export(
            output,
            *chosen(references, selection),
            format=output_format,
            drop_duplicates=drop_duplicates,
            progress=progress,
        )
    click.echo(_summary(report, drop_duplicates), err=True)
    if report.damaged:
        raise SystemExit(EXIT_FOUND)


def _summary(report: ExportReport, drop_duplicates: bool) -> str:
    dropped = f", {count(report.duplicates, 'duplicate')} dropped" if drop_duplicates else ""
    lines = [f"{count(report.rows, 'row')} written{dropped}."]
    if report.without_source:
        lines.append(f"{count(report.without_source, 'row')} had no source.")
    if report.taken_down:
        lines.append(f"{count(report.taken_down, 'row')} had a source that was taken down.")
    if left_out := [
        f"{number:,} {verdict}"
        for verdict, number in report.board_verdicts.items()
        if verdict != BoardVerdict.ACCEPTED
    ]:
        lines.append(f"Not ranked by their board: {', '.join(left_out)}. See `board_verdict`.")
    if report.damaged:
        named = safe(listed(list(report.damaged), _MOST_NAMED))
        lines.append(f"Left out, because the source is damaged: {named}. Run `mirror repair`.")
    if report.not_analyzed:
        missed = ", so near-duplicates may remain" if drop_duplicates else ""
        lines.append(
            f"{count(report.not_analyzed, 'source')} had not been analysed in full{missed}."
        )
    if report.licenses:
        statuses = ", ".join(f"{number:,} {name}" for name, number in report.licenses.items())
        lines.append(f"Licences: {statuses}.")
        lines.append("Exporting code does not give you permission to use it.")
        lines.append("To keep only what you may train on, select with --policy and --use train.")
    return "\n".join(lines)
