"""`mirror vendor`."""

from dataclasses import replace
from pathlib import Path

import click

from mirror.cli.filters import chosen, selection_options
from mirror.cli.formats import write_json
from mirror.cli.left_out import print_grouped, print_left_out
from mirror.cli.options import EXIT_FOUND, format_option, home_option, open_mirror
from mirror.compliance.policy import read_policy
from mirror.output.text import count, safe
from mirror.query.selection import Selection
from mirror.results import BundleReport, VendorReport
from mirror.values.licenses import Decision, LicenseStatus


@click.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@selection_options
@format_option
@home_option
def vendor(
    references: tuple[str, ...], folder: Path, selection: Selection, output_format: str
) -> None:
    """Copy sources to a folder, with the attribution that they require.

    The folder gets the exact sources, one NOTICE, licence texts and an SPDX document. A KernelBot
    solution also gets stand-ins for the board's modules, and an example. No file is overwritten.

    Give ids or filters. With --policy, what it does not allow is left out. Without it, all is
    copied, which gives you no permission to use it.

    The exit code is 1 if nothing is copied, if an ID is left out, if a source's licence statements
    conflict, or if a selection holds a source that the policy `permissive` denies.

    \b
    Examples:
      mirror vendor 777276 third_party/matmul
      mirror vendor --board trimul --best-per-author --policy permissive third_party/trimul
    """
    policy = None
    if references and selection.policy is not None:
        policy = read_policy(selection.policy, selection.uses)
        selection = replace(selection, policy=None, uses=())
    if not chosen(references, selection):
        raise click.UsageError("Give ids or filters, and then the folder.")
    mirror = open_mirror()
    if len(references) == 1:
        report = mirror.vendor(references[0], folder, policy=policy)
        _print_files(report, folder, output_format)
        _print_one(report)
        fails = not report.files or _is_barred(report)
    else:
        bundle = mirror.vendor(references or selection, folder, policy=policy)
        _print_files(bundle, folder, output_format)
        _print_bundle(bundle)
        is_short = not bundle.vendored or bool(references and bundle.left_out)
        fails = is_short or any(map(_is_barred, bundle.vendored))
    if fails:
        raise SystemExit(EXIT_FOUND)


def _is_barred(report: VendorReport) -> bool:
    is_denied = report.policy is not None and report.policy.decision is Decision.DENIED
    return is_denied or report.license.status is LicenseStatus.CONFLICT


def _print_files(report: VendorReport | BundleReport, folder: Path, output_format: str) -> None:
    if output_format == "json":
        write_json(report)
    else:
        for name in report.files:
            click.echo(safe(str(folder / name)))


def _print_one(report: VendorReport) -> None:
    verdict = report.license
    said = f"{report.id}: {verdict.concluded} ({verdict.status}). {verdict.explanation}"
    click.echo(safe(said), err=True)
    if report.warning:
        click.secho(f"Warning: {safe(report.warning)}", fg="yellow", err=True)


def _print_bundle(bundle: BundleReport) -> None:
    # The gravest come first, so that the end of a long list never hides them.
    in_order = sorted(bundle.vendored, key=_is_barred, reverse=True)
    print_grouped("Warning", ((kernel.id, kernel.warning) for kernel in in_order if kernel.warning))
    print_left_out(bundle.left_out)
    copied = count(len(bundle.vendored), "kernel")
    click.echo(f"{copied} copied, {len(bundle.left_out):,} left out.", err=True)
    verdicts = [kernel.policy for kernel in bundle.vendored if kernel.policy]
    if barred := sum(verdict.decision is not Decision.ALLOWED for verdict in verdicts):
        said = f"The policy `permissive` does not allow {barred:,} of those that were copied."
        click.echo(f"{said} To leave them out, give --policy.", err=True)
