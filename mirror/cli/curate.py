"""`mirror curate`."""

from collections.abc import Sequence

import click

from mirror.cli.filters import chosen, selection_options
from mirror.cli.formats import write_json
from mirror.cli.left_out import print_grouped, print_left_out
from mirror.cli.options import EXIT_FOUND, format_option, home_option, open_mirror
from mirror.cli.terminal import print_section
from mirror.output.text import count, safe
from mirror.query.selection import Selection
from mirror.results import CurationReport
from mirror.values.curation import OTHER_TERMS, Curation
from mirror.values.licenses import NOASSERTION

_NO_HOLDER = (
    "No copyright line is known, though the licence asks for one. Curate again with --copyright."
)


@click.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.option(
    "--license",
    "--licence",
    "expression",
    metavar="SPDX",
    required=True,
    help="The licence of the whole source. NOASSERTION withdraws an earlier conclusion.",
)
@click.option("--reviewer", metavar="NAME", required=True, help="Who reached this conclusion.")
@click.option("--grounds", metavar="TEXT", required=True, help="The evidence for it.")
@click.option(
    "--copyright",
    "copyrights",
    metavar="LINE",
    multiple=True,
    help="A copyright line or a holder's name, for notices. Can be repeated.",
)
@selection_options
@format_option
@home_option
def curate(
    references: tuple[str, ...],
    expression: str,
    reviewer: str,
    grounds: str,
    copyrights: tuple[str, ...],
    selection: Selection,
    output_format: str,
) -> None:
    """Record your conclusion on the licence of one submission or several.

    Your conclusion overrides the automatic one. If the licence evidence changes later, it is marked
    stale and no longer applies. Earlier conclusions are kept, and `mirror show` lists them.

    Give ids or filters. Filters leave out each submission for which the audit found other
    terms, and the exit code is then 1. It is also 1 if nothing was curated.

    \b
    Examples:
      mirror curate 777276 --license MIT --reviewer "$USER" --grounds "The author's e-mail"
      mirror curate --author ada --license MIT --copyright "2026 Ada Example" \\
          --reviewer "$USER" --grounds "Her e-mail of 2 May"
    """
    chosen(references, selection)
    report = open_mirror().curate(
        references or selection,
        expression,
        reviewer=reviewer,
        grounds=grounds,
        copyright=copyrights,
    )
    if output_format == "json":
        write_json(report.curations[0] if len(references) == 1 else report)
    _print_report(report)
    if not report.curations or any(left.reason == OTHER_TERMS for left in report.left_out):
        raise SystemExit(EXIT_FOUND)


def _print_report(report: CurationReport) -> None:
    for curation in report.curations:
        is_withdrawn = curation.license == NOASSERTION
        now = f"is now curated as {curation.license}"
        said = "no longer has a curated licence" if is_withdrawn else now
        click.echo(f"{safe(curation.id)} {said}.", err=True)
    before = ((audit.id, audit.license) for audit in report.overruled)
    print_grouped(
        "Overruled",
        ((name, f"The status was {was.status}: {was.explanation}") for name, was in before),
    )
    print_grouped("Warning", ((name, _NO_HOLDER) for name in report.without_copyright))
    print_left_out(report.left_out)
    if len(report.curations) != 1 or report.left_out:
        done = count(len(report.curations), "submission")
        click.echo(f"{done} curated, {len(report.left_out):,} left out.", err=True)


def print_curations(curations: Sequence[Curation]) -> None:
    rows = (
        (
            f"{curation.date:%Y-%m-%d}",
            curation.reviewer,
            curation.license,
            _state(curation) if curation is curations[-1] else "replaced",
            curation.grounds,
            curation.copyright and curation.copyright.replace("\n", "; "),
        )
        for curation in curations
    )
    headers = ("Date", "Reviewer", "Licence", "State", "Grounds", "Copyright")
    print_section("Curations", headers, rows)


def _state(newest: Curation) -> str:
    if newest.license == NOASSERTION:
        return "withdrawn"
    return "stale" if newest.stale else "in force"
