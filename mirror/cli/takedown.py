"""`mirror takedown`."""

import click

from mirror.cli.formats import write_json
from mirror.cli.options import format_option, home_option, open_mirror
from mirror.cli.progress import progress_bar
from mirror.cli.terminal import console, print_section, print_table, text
from mirror.output.text import count, safe
from mirror.results import TakedownReport
from mirror.values.errors import MirrorError

_MOST_NAMED = 10


@click.command()
@click.argument("reference", metavar="ID")
@click.option("--reason", metavar="TEXT", help="Why it is removed. The store keeps this.")
@click.option("--dry-run", is_flag=True, help="Only show what would be removed.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@format_option
@home_option
def takedown(
    reference: str, reason: str | None, dry_run: bool, yes: bool, output_format: str
) -> None:
    """Permanently remove a submission's source from the store.

    Every submission with the same text, whatever its line endings, loses its source but keeps its
    reported times. A benchmark report loses those too. A later import cannot restore the source.
    Analysed submissions with similar code are listed for you to review.

    \b
    Examples:
      mirror takedown 777276 --dry-run
      mirror takedown 777276 --reason "At the author's request"
    """
    mirror = open_mirror()
    if dry_run or not yes:
        report = mirror.take_down(reference, dry_run=True)
    if not dry_run:
        if not yes:
            _confirm(report)
        with progress_bar() as progress:
            report = mirror.take_down(reference, reason=reason, progress=progress)
    if output_format == "json":
        write_json(report)
    else:
        _print_report(report)
    if report.unsearched:
        click.echo(
            f"{count(report.unsearched, 'source')} could not be searched for edited or partial "
            "copies. Run `mirror analyze`, and then this command again.",
            err=True,
        )
    done = "The source is gone. Clones of the store, exports and your input files still have it."
    if report.upstream_copies:
        done += " So does the store's copy of an upstream, until `mirror upstream remove`."
    click.echo("Nothing was changed." if dry_run else done, err=True)


def _confirm(plan: TakedownReport) -> None:
    named = [f"  {safe(name)}" for name in plan.removed[:_MOST_NAMED]]
    named += ["  …"] if len(plan.removed) > _MOST_NAMED else []
    whose = count(len(plan.removed), "submission")
    click.echo("\n".join([f"This permanently removes the source of {whose}:", *named]), err=True)
    try:
        click.confirm("Take it down?", abort=True, err=True)
    except click.Abort:
        raise MirrorError("Nothing was removed. Answer y, or pass --yes.") from None


def _print_report(report: TakedownReport) -> None:
    tombstone = report.tombstone
    title = f"Taken down on {tombstone.date:%Y-%m-%d}" if tombstone else "Would take down"
    console().print(text(f"{title}: {report.digest}", "bold"), soft_wrap=True)
    for digest in report.twins:
        console().print(text(f"With the same text: {digest}", "bold"), soft_wrap=True)
    print_table(("",), zip(report.removed), indent=2)
    title = "To review: these contain some or all of the same code, and are not taken down"
    rows = (
        (other.id, other.kind, "later" if other.is_later else "earlier", other.author)
        for other in report.review
    )
    print_section(title, ("Id", "Match", "Submitted", "Author"), rows)
    print_section("Upstream files with the same text", ("",), zip(report.upstream_copies))
