"""`mirror list`."""

from dataclasses import fields

import click

from mirror.cli.formats import write_list
from mirror.cli.options import home_option, list_format_option, open_mirror
from mirror.cli.terminal import count, evidence_badge, print_table, text
from mirror.reports import Summary


@click.command("list")
@click.option("--board", metavar="NAME", help="Only this board's.")
@click.option("--author", metavar="NAME", help="Only this author's.")
@list_format_option
@home_option
def list_submissions(board: str | None, author: str | None, output_format: str) -> None:
    """List the mirrored submissions with their evidence levels.

    \b
    Examples:
      mirror list --board matmul_v2
      mirror list --format csv > submissions.csv
    """
    summaries = open_mirror().submissions(board=board, author=author)
    if output_format != "table":
        write_list(summaries, output_format, [field.name for field in fields(Summary)])
        return
    rows = (
        (
            text(each.id),
            text(each.board),
            text(each.author),
            evidence_badge(each.evidence, each.disputed),
        )
        for each in summaries
    )
    total = print_table(("Id", "Board", "Author", "Evidence"), rows)
    click.echo(f"{count(total, 'submission')}.", err=True)
