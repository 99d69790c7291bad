"""`mirror analyze`."""

import click

from mirror.cli.formats import write_json
from mirror.cli.options import EXIT_FOUND, format_option, home_option, open_mirror
from mirror.cli.progress import progress_bar
from mirror.cli.run_options import fleet_options
from mirror.cli.techniques import print_techniques
from mirror.cli.terminal import console, text
from mirror.output.text import count
from mirror.values.orders import Fleet


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path())
@fleet_options
@format_option
@home_option
def analyze(paths: tuple[str, ...], fleet: Fleet | None, output_format: str) -> None:
    """Read the techniques of files, or bring the store's analyses up to date.

    With files it needs no store, and never runs them. Its JSON is an object for one file and a
    list for several, and the exit code is 1 if any could not be read in full. With none, it
    analyses each mirrored source that the current rules have not seen, here or on a fleet.

    \b
    Examples:
      mirror analyze kernel.py
      mirror analyze
      mirror analyze --scheduler tls://head:8786 --certificate fleet.pem
    """
    if not paths:
        _catch_up(fleet, output_format)
        return
    if fleet:
        raise click.UsageError("--scheduler analyses the store, so it takes no files.")
    reports = open_mirror().analyze_files(*paths)
    if output_format == "json":
        write_json(reports if len(paths) > 1 else reports[0])
    else:
        for number, report in enumerate(reports):
            click.echo(nl=bool(number))
            console().print(text(report.path, "bold"), soft_wrap=True)
            print_techniques(report, report.problem)
    if any(report.problem for report in reports):
        raise SystemExit(EXIT_FOUND)


def _catch_up(fleet: Fleet | None, output_format: str) -> None:
    with progress_bar() as progress:
        report = open_mirror().analyze(fleet=fleet, progress=progress)
    if output_format == "json":
        write_json(report)
    said = f"Analysed {count(report.analyzed, 'source')}." if report.analyzed else "Nothing is new."
    if report.not_analyzed:
        said += f" {report.not_analyzed:,} could not be read in full. `mirror show` says why."
    click.echo(said, err=True)
