"""`mirror upstream`."""

from collections.abc import Iterable

import click

from mirror.cli.formats import write_json
from mirror.cli.options import format_option, home_option, open_mirror
from mirror.cli.progress import progress_bar
from mirror.cli.terminal import console, print_facts, text
from mirror.output.text import count, safe
from mirror.results import UpstreamReport


@click.group()
@home_option
def upstream() -> None:
    """Manage upstreams: other projects, whose code mirror looks for in submissions.

    \b
    Example:
      mirror upstream add https://github.com/NVIDIA/cutlass
    """


@upstream.command()
@click.argument("location", metavar="PATH_OR_GIT_URL")
@click.option("--commit", metavar="REVISION", help="A commit, tag or branch.  [default: HEAD]")
@click.option("--name", metavar="NAME", help="What to call it.  [default: from its location]")
@format_option
@home_option
def add(location: str, commit: str | None, name: str | None, output_format: str) -> None:
    """Index a project's files at one commit, and find the licence of each.

    Files that had another licence in its history are also indexed as they were then. Stored
    submissions, and those imported later, are searched for code copied from it. If an upstream
    has the same name, it is replaced.

    \b
    Examples:
      mirror upstream add https://github.com/NVIDIA/cutlass --commit v4.2.0
      mirror upstream add ../our-kernels --name ours
    """
    with progress_bar() as progress:
        report = open_mirror().add_upstream(location, commit=commit, name=name, progress=progress)
    if output_format == "json":
        write_json(report)
    else:
        _print_upstreams([report])
    if report.matches:
        click.echo("`mirror audit --provenance` shows the matches.", err=True)


@upstream.command("list")
@format_option
@home_option
def list_upstreams(output_format: str) -> None:
    """List the indexed projects.

    \b
    Example:
      mirror upstream list --format json
    """
    reports = open_mirror().upstreams()
    if output_format == "json":
        write_json(reports)
    else:
        _print_upstreams(reports)
        click.echo(f"{count(len(reports), 'upstream')}.", err=True)


@upstream.command()
@click.argument("name")
@home_option
def remove(name: str) -> None:
    """Remove an indexed project, and all matches with its code.

    \b
    Example:
      mirror upstream remove cutlass
    """
    with progress_bar() as progress:
        open_mirror().remove_upstream(name, progress=progress)
    click.echo(f"Removed {safe(name)}.", err=True)


def _print_upstreams(reports: Iterable[UpstreamReport]) -> None:
    for report in reports:
        project = report.upstream
        console().print(text(project.name, "bold"), soft_wrap=True)
        width = len(f"{project.files:,}")
        print_facts(
            [
                ("From", project.url),
                ("Commit", project.commit),
                ("Files", f"{project.files:,}"),
                *(("", f"{files:>{width},}  {terms}") for terms, files in report.licenses.items()),
                *(
                    ("" if place else "Earlier", f"{files:>{width},}  {terms}")
                    for place, (terms, files) in enumerate(report.earlier_licenses.items())
                ),
                ("Found in", count(report.matches, "submission")),
                *([("History", project.note)] if project.note else []),
            ]
        )
