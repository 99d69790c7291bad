"""`mirror audit`."""

from collections.abc import Iterable

import click

from mirror.cli.audit_licenses import audit_licenses
from mirror.cli.formats import write_list
from mirror.cli.options import EXIT_FOUND, home_option, list_format_option, open_mirror
from mirror.cli.terminal import count, print_table, text
from mirror.reports import ClaimAudit, IntegrityAudit


@click.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.option("--license", "--licence", "licenses", is_flag=True, help="Audit the licences.")
@click.option("--claims", is_flag=True, help="Audit the reported times.")
@click.option("--integrity", is_flag=True, help="Audit the store itself.")
@list_format_option
@home_option
def audit(
    references: tuple[str, ...], licenses: bool, claims: bool, integrity: bool, output_format: str
) -> None:
    """Audit the given submissions, or all of them.

    --license sets the licence that a row declares against those that its source states. The
    exit code is 1 if any conflict. An unknown licence alone is not a failure.

    --claims lists the reported times that cannot be true, such as one that is faster than the
    GPU's memory. The exit code is 1 if there are any.

    --integrity hashes each source again, and checks git and SQLite against each other. The exit
    code is 1 if anything is damaged.

    \b
    Examples:
      mirror audit --license
      mirror audit --license 777276 --format json
      mirror audit --claims
    """
    if licenses + claims + integrity != 1:
        raise click.UsageError("Say what to audit: one of --license, --claims and --integrity.")
    if licenses:
        audit_licenses(references, output_format)
    elif claims:
        problems = open_mirror().audit_claims(*references)
        _report(problems, output_format, "reported time", "cannot be true")
    else:
        _report(open_mirror().audit_integrity(*references), output_format, "problem", "found")


def _report(
    found: Iterable[ClaimAudit | IntegrityAudit], output_format: str, noun: str, verb: str
) -> None:
    problems = list(found)
    if output_format == "table":
        print_table(("Id", "Problem"), ((text(each.id), text(each.problem)) for each in problems))
    else:
        write_list(problems, output_format, ("id", "problem"))
    click.echo(f"{count(len(problems), noun)} {verb}.", err=True)
    if problems:
        raise SystemExit(EXIT_FOUND)
