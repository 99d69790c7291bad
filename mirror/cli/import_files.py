"""`mirror import`."""

from collections.abc import Iterator

import click

from mirror.cli.formats import write_json
from mirror.cli.options import EXIT_FOUND, format_option, home_option, open_mirror
from mirror.cli.progress import progress_bar
from mirror.cli.terminal import print_table, text
from mirror.output.text import count, safe
from mirror.results import ImportReport
from mirror.values.conventions import CONVENTIONS
from mirror.values.receipts import Trust

_MOST_REJECTIONS_SHOWN = 100
_MOST_KEYS_SHOWN = 10
_MOST_SECTIONS_SHOWN = 10


@click.command("import")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(allow_dash=True)
)
@click.option("--origin", metavar="NAME", help="Where these rows come from. It begins their ids.")
@click.option("--terms", metavar="LICENCE", help="The terms of the dataset as a whole.")
@click.option("--board", metavar="NAME", help="The board of rows and files that name none.")
@click.option(
    "--column",
    "mappings",
    metavar="OURS=THEIRS",
    multiple=True,
    help="Read a column under another name, as in code=source_b64.",
)
@click.option("--gpu", metavar="NAME", help="The GPU of a benchmark report that does not say.")
@click.option("--unit", metavar="UNIT", help="Its unit, such as ms or TFLOPS, if it does not say.")
@click.option("--date", metavar="DATE", help="Its date, if it does not say.")
@click.option(
    "--attach",
    metavar="PATH",
    multiple=True,
    type=click.Path(),
    help="A raw file that it cites, or a folder that holds them.",
)
@click.option("--no-analyze", is_flag=True, help="Leave the analysis to `mirror analyze`.")
@format_option
@home_option
def import_files(
    paths: tuple[str, ...],
    origin: str | None,
    terms: str | None,
    board: str | None,
    mappings: tuple[str, ...],
    gpu: str | None,
    unit: str | None,
    date: str | None,
    attach: tuple[str, ...],
    no_analyze: bool,
    output_format: str,
) -> None:
    """Mirror and analyse submissions.

    PATH is a dataset (Parquet, JSON Lines, JSON or CSV, plain or packed), KernelIndex's catalog,
    a kernel, a folder, a git repository or URL, hf://datasets/OWNER/NAME, a file of receipts, or -
    for standard input. A row of your own needs only submission_id, problem_name and code.
    Importing again changes nothing. A bad row is reported, the others land, and the exit code is 1.

    A file that you name may also be a benchmark report: tables in Markdown or plain text, or the
    statistics CSV of rocprof or Nsight Systems. Each table becomes a submission.

    \b
    Examples:
      mirror import hf://datasets/GPUMODE/kernelbot-data --no-analyze
      mirror import ours.csv --origin my-team --terms Apache-2.0 --column code=source
      mirror import https://github.com/gpu-mode/reference-kernels
      mirror import receipts.jsonl
      mirror import results.md --attach profiles --gpu H100
    """
    if not all("=" in mapping for mapping in mappings):
        raise click.UsageError("--column takes OURS=THEIRS, as in code=source_b64.")
    with progress_bar() as progress:
        report = open_mirror().import_files(
            *paths,
            origin=origin,
            terms=terms,
            board=board,
            columns=dict(mapping.split("=", 1) for mapping in mappings),
            gpu=gpu,
            unit=unit,
            date=date,
            attach=attach,
            analyze=not no_analyze,
            progress=progress,
        )
    if output_format == "json":
        write_json(report)
    else:
        _print_rejections(report)
    click.echo(_summary(report), err=True)
    if (gpu or unit or date or attach) and not report.sections:
        click.echo("No benchmark report was taken, so the flags for one did nothing.", err=True)
    if no_analyze:
        click.echo("`mirror analyze` will find the licences, origins and techniques.", err=True)
    if report.rejected:
        raise SystemExit(EXIT_FOUND)


def _print_rejections(report: ImportReport) -> None:
    shown = report.rejected[:_MOST_REJECTIONS_SHOWN]
    rows = (
        (text(f"{row.file}:{row.line}" if row.line else row.file, "red"), row.reason)
        for row in shown
    )
    print_table(("Rejected", "Because"), rows)
    if hidden := len(report.rejected) - len(shown):
        click.echo(f"… and {hidden:,} more, which --format json lists.")


def _summary(report: ImportReport) -> str:
    lines = [
        f"{count(report.rows, 'row')}: {report.added:,} added, {report.unchanged:,} unchanged, "
        f"{len(report.rejected):,} rejected."
    ]
    if not report.rows:
        lines.append(
            "Nothing was found. A repository gives only what is committed, and a file in a "
            f"folder must define {' or '.join(CONVENTIONS)} or name its board in a #!POPCORN line."
        )
    if report.without_source:
        lines.append(f"{count(report.without_source, 'row')} had no source.")
        if report.without_source == report.rows and not report.digests_confirmed:
            lines.append("If it is in a column other than code, add --column code=NAME.")
    if report.sections:
        named = ", ".join(report.sections[:_MOST_SECTIONS_SHOWN])
        more = " and more" * (len(report.sections) > _MOST_SECTIONS_SHOWN)
        lines.append(f"{count(len(report.sections), 'report section')}: {named}{more}.")
        lines += (f"Replaced {safe(setting)}." for setting in report.replaced)
        lines.append("`mirror audit --claims` checks the numbers.")
    if report.digests_confirmed:
        lines.append(f"{count(report.digests_confirmed, 'digest')} of KernelIndex's confirmed.")
    if report.sources_joined:
        lines.append(f"{count(report.sources_joined, 'listed submission')} got a source by digest.")
    if report.taken_down:
        lines.append(f"{count(report.taken_down, 'row')} had a source that was taken down.")
    if report.not_analyzed:
        sources = count(report.not_analyzed, "mirrored source")
        lines.append(f"{sources} could not be analysed in full. `mirror show` says why.")
    return "\n".join([*lines, *_on_receipts(report)])


def _on_receipts(report: ImportReport) -> Iterator[str]:
    if report.receipts:
        yield f"{count(report.receipts, 'receipt')} had a valid signature."
    if report.other_versions:
        yield (
            f"Kept but not counted: {count(report.other_versions, 'receipt')} under another "
            "version of the problem than ours. Install the same mirror on both machines."
        )
    untrusted = list(report.untrusted_keys.items())
    known = open_mirror().keys() if untrusted else []
    revoked = {key.id for key in known if key.trust is Trust.REVOKED}
    for key, number in untrusted[:_MOST_KEYS_SHOWN]:
        receipts = count(number, "receipt")
        standing = "revoked" if key in revoked else "not trusted"
        yield f"Kept but not counted: {receipts} of key {key}, which is {standing}."
    if hidden := len(untrusted[_MOST_KEYS_SHOWN:]):
        yield f"… and those of {count(hidden, 'more key')}, which `mirror key list` names."
    if report.untrusted_keys.keys() - revoked:
        yield (
            "If you trust its owner, get the output of their `mirror key show`, "
            "and run `mirror key trust FILE --name NAME`."
        )
