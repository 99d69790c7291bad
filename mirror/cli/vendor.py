"""`mirror vendor`."""

from pathlib import Path

import click

from mirror.cli.formats import write_json
from mirror.cli.options import EXIT_FOUND, format_option, home_option, open_mirror
from mirror.output.text import safe
from mirror.values.licenses import LicenseStatus


@click.command()
@click.argument("reference", metavar="ID")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@format_option
@home_option
def vendor(reference: str, folder: Path, output_format: str) -> None:
    """Copy a submission's source to a folder, with the attribution that it requires.

    The folder gets the exact source, a NOTICE, licence texts and an SPDX document. No file is
    overwritten. This does not give you permission to use the code: check that with `mirror audit
    --license --policy`. The exit code is 1 if the source's licence statements conflict.

    \b
    Example:
      mirror vendor 777276 third_party/matmul
    """
    report = open_mirror().vendor(reference, folder)
    verdict = report.license
    if output_format == "json":
        write_json(report)
    else:
        click.echo("\n".join(safe(str(folder / name)) for name in report.files))
    said = f"{report.id}: {verdict.concluded} ({verdict.status}). {verdict.explanation}"
    click.echo(safe(said), err=True)
    if report.warning:
        click.secho(f"Warning: {safe(report.warning)}", fg="yellow", err=True)
    if verdict.status is LicenseStatus.CONFLICT:
        raise SystemExit(EXIT_FOUND)
