"""`mirror publish`."""

from collections.abc import Iterator

import click

from mirror.cli.filters import chosen, selection_options
from mirror.cli.formats import write_json
from mirror.cli.options import EXIT_FOUND, format_option, home_option, open_mirror
from mirror.cli.progress import progress_bar
from mirror.output.text import count, safe
from mirror.query.selection import Selection
from mirror.results import PublishReport


@click.command()
@click.argument("folder", type=click.Path(file_okay=False))
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.option(
    "--sources",
    metavar="permissive|FILE|all|none",
    help="Include the sources that this policy lets you ship, or all, or none.  "
    "[default: --policy, else permissive]",
)
@selection_options
@format_option
@home_option
def publish(
    folder: str,
    references: tuple[str, ...],
    sources: str | None,
    selection: Selection,
    output_format: str,
) -> None:
    """Write an audit of each board as a static site.

    FOLDER gets index.html, and for each board a page, Markdown and CSV that set each reported time
    beside ours. The store's runs are signed with its key, and published as receipts. With no ID and
    no filter, all submissions are listed.

    FOLDER must be new, empty or a site from before. Publishing again removes what is stale or was
    taken down, and keeps any file of your own.

    The exit code is 1 if nothing is selected, or a source is damaged.

    \b
    Examples:
      mirror publish site --board matmul_v2
      mirror publish site --board trimul --gpu H100 --best-per-author --sources none
    """
    with progress_bar() as progress:
        selected = chosen(references, selection)
        report = open_mirror().publish(folder, *selected, sources=sources, progress=progress)
    if output_format == "json":
        write_json(report)
    else:
        click.echo(safe(report.index))
    for line in _summary(report):
        click.echo(safe(line), err=True)
    if not report.entries or "DAMAGED" in report.withheld:
        raise SystemExit(EXIT_FOUND)


def _summary(report: PublishReport) -> Iterator[str]:
    from mirror.publish.sources import REASONS

    if report.entries:
        yield (
            f"Published {count(report.entries, 'submission')} on {count(report.boards, 'board')}: "
            f"{report.rerun:,} re-run, {count(report.receipts, 'receipt')}, "
            f"{count(report.sources, 'source')}."
        )
    else:
        yield "No submission is selected, so the site is empty."
    if report.entries and not report.rerun:
        yield "To set your own times beside theirs, run `mirror verify --all` and publish again."
    for code, number in report.withheld.items():
        yield f"Withheld {count(number, 'source')}. Reason: {REASONS[code]}."
    if report.unlicensed:
        some = count(report.unlicensed, "source")
        yield f"Warning: this publishes {some} that the policy `permissive` does not allow."
    if report.withheld_receipts:
        some = count(report.withheld_receipts, "receipt")
        yield f"Withheld {some}, of runs that quote a local path or a withheld source."
    if report.unsigned:
        yield f"Could not sign {count(report.unsigned, 'run')}. {report.key_problem}"
    if report.reports:
        yield f"Left out {count(report.reports, 'section')} of benchmark reports."
    if report.removed:
        yield f"Removed {count(report.removed, 'file')} of the site before."
