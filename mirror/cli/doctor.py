"""`mirror doctor`."""

from collections.abc import Iterable, Iterator

import click

from mirror.cli.formats import write_json
from mirror.cli.options import format_option, home_option
from mirror.cli.terminal import print_paragraph, print_table, text
from mirror.results import Check


@click.command()
@format_option
@home_option
def doctor(output_format: str) -> None:
    """Check what this machine can verify, and say how to get what is missing.

    \b
    Examples:
      mirror doctor
      mirror doctor --format json | jq -r .best_evidence
    """
    from mirror.verify.doctor import diagnose

    diagnosis = diagnose()
    if output_format == "json":
        write_json(diagnosis)
        return
    print_table(("", "", ""), _rows(diagnosis.checks))
    click.echo()
    print_paragraph(text(diagnosis.summary, "bold"))
    print_paragraph(f"Boards that mirror can run: {', '.join(diagnosis.boards)}.")


def _rows(checks: Iterable[Check]) -> Iterator[tuple[object, ...]]:
    for check in checks:
        mark = text("yes", "green") if check.ok else text("no", "yellow")
        yield mark, check.name, check.detail
        if check.remedy:
            yield "", "", text(f"To get it, {check.remedy}.", "dim")
