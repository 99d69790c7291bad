"""`mirror repair`."""

from collections.abc import Iterator
from typing import Any

import click

from mirror.cli.formats import write_json
from mirror.cli.options import EXIT_FOUND, format_option, home_option, open_mirror, read_columns
from mirror.cli.progress import progress_bar
from mirror.cli.terminal import print_table
from mirror.output.text import count, safe
from mirror.results import RepairReport


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--origin", metavar="NAME", help="As it was given to `mirror import`.")
@click.option("--terms", metavar="LICENCE", help="As it was given to `mirror import`.")
@click.option("--board", metavar="NAME", help="As it was given to `mirror import`.")
@click.option("--library", is_flag=True, help="As it was given to `mirror import`.")
@click.option(
    "--column",
    "mappings",
    metavar="OURS=THEIRS",
    multiple=True,
    help="As it was given to `mirror import`.",
)
@click.option("--no-analyze", is_flag=True, help="Do not analyse every source again.")
@format_option
@home_option
def repair(
    paths: tuple[str, ...],
    mappings: tuple[str, ...],
    no_analyze: bool,
    output_format: str,
    **options: Any,
) -> None:
    """Mend a damaged store in place.

    It keeps all that can still be read, and rebuilds git's refs, the rankings, the indexes and the
    findings. Lost sources are taken from each PATH, which is anything that `mirror import` reads,
    or another store. A source that was taken down never comes back.

    If PATH is another store or its tombstones.jsonl, its takedowns are carried out here too.

    The exit code is 1 if the store is not whole afterwards.

    \b
    Examples:
      mirror repair
      mirror repair submissions.parquet
      mirror repair old-store/tombstones.jsonl --home new-store
    """
    columns = read_columns(mappings)
    with progress_bar() as progress:
        report = open_mirror().repair(
            *paths, columns=columns, analyze=not no_analyze, progress=progress, **options
        )
    if output_format == "json":
        write_json(report)
    else:
        print_table(("Id", "Problem"), ((found.id, found.problem) for found in report.problems))
    click.echo("\n".join(map(safe, _summary(report))), err=True)
    if not report.is_whole:
        raise SystemExit(EXIT_FOUND)


def _summary(report: RepairReport) -> Iterator[str]:
    if report.database_rebuilt:
        yield (
            "The database was damaged or missing, and is rebuilt. Rows may be lost: import your "
            "inputs again with their options, and check the curations, upstreams, keys and runs."
        )
    if report.tombstones:
        yield f"{count(report.tombstones, 'tombstone')} added."
    if report.taken_down:
        yield f"Took down the source of {count(len(report.taken_down), 'submission')}."
    if report.restored:
        yield f"Restored the source of {count(len(report.restored), 'submission')}."
    yield from (f"Imported {path} again." for path in report.imported)
    if report.lost:
        yield (
            f"The source of {count(len(report.lost), 'submission')} is still lost. Name a file or "
            "a backup that has it: `mirror repair PATH`."
        )
    if report.unclaimed:
        yield (
            f"Git holds {count(report.unclaimed, 'text')} that no submission has, in the ref "
            "`unclaimed`. Import the files that they came from."
        )
    yield from (
        f"Kept {path}, which may hold more. Delete it once you are done."
        for path in report.set_aside
    )
    yield from report.notes
    if report.problems:
        yield f"{count(len(report.problems), 'problem')} left."
    elif report.is_whole:
        yield "No damage is left."
