"""`mirror curate`."""

from collections.abc import Sequence

import click

from mirror.cli.formats import write_json
from mirror.cli.options import format_option, home_option, open_mirror
from mirror.cli.terminal import print_section
from mirror.output.text import safe
from mirror.values.curation import Curation
from mirror.values.licenses import NOASSERTION, LicenseStatus

_NOTHING_TO_OVERRULE = (LicenseStatus.UNKNOWN, LicenseStatus.CURATED)


@click.command()
@click.argument("reference", metavar="ID")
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
@format_option
@home_option
def curate(
    reference: str, expression: str, reviewer: str, grounds: str, output_format: str
) -> None:
    """Record your conclusion on a submission's licence.

    Your conclusion overrides the automatic one. If the licence evidence changes later, it is marked
    stale and no longer applies. Earlier conclusions are kept, and `mirror show` lists them.

    \b
    Example:
      mirror curate 777276 --license MIT --reviewer "$USER" --grounds "The author's e-mail"
    """
    mirror = open_mirror()
    [before] = mirror.audit_licenses(reference)
    curation = mirror.curate(reference, expression, reviewer=reviewer, grounds=grounds)
    if output_format == "json":
        write_json(curation)
    if curation.license == NOASSERTION:
        click.echo(f"{safe(curation.id)} no longer has a curated licence.", err=True)
        return
    click.echo(f"{safe(curation.id)} is now curated as {curation.license}.", err=True)
    if (verdict := before.license).status not in _NOTHING_TO_OVERRULE:
        click.echo(f"Its status was {verdict.status}: {safe(verdict.explanation)}", err=True)


def print_curations(curations: Sequence[Curation]) -> None:
    rows = (
        (
            f"{curation.date:%Y-%m-%d}",
            curation.reviewer,
            curation.license,
            _state(curation) if curation is curations[-1] else "replaced",
            curation.grounds,
        )
        for curation in curations
    )
    print_section("Curations", ("Date", "Reviewer", "Licence", "State", "Grounds"), rows)


def _state(newest: Curation) -> str:
    if newest.license == NOASSERTION:
        return "withdrawn"
    return "stale" if newest.stale else "in force"
