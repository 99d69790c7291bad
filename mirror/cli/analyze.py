"""`mirror analyze`."""

import click

from mirror.cli.formats import write_json
from mirror.cli.options import EXIT_FOUND, format_option, home_option, open_mirror
from mirror.cli.progress import progress_bar
from mirror.cli.techniques import print_techniques
from mirror.cli.terminal import console, count, text


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path())
@format_option
@home_option
def analyze(paths: tuple[str, ...], output_format: str) -> None:
    """Read the techniques of files, or bring the store's analyses up to date.

    With files it needs no store, and never runs them. Its JSON is an object for one file and a
    list for several, and the exit code is 1 if any could not be read in full. With none, it
    analyses each mirrored source that the current rules have not seen.

    \b
    Examples:
      mirror analyze kernel.py
      mirror analyze
    """
    if not paths:
        _catch_up(output_format)
        return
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


def _catch_up(output_format: str) -> None:
    with progress_bar() as progress:
        report = open_mirror().analyze(progress=progress)
    if output_format == "json":
        write_json(report)
    said = f"Analysed {count(report.analyzed, 'source')}." if report.analyzed else "Nothing is new."
    if report.not_analyzed:
        said += f" {report.not_analyzed:,} could not be read in full. `mirror show` says why."
    click.echo(said, err=True)
