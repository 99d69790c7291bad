"""`mirror audit`."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from mirror.cli.audit_licenses import LicenseRow, write_licenses
from mirror.cli.benchmarks import tally
from mirror.cli.filters import chosen, filter_options
from mirror.cli.formats import write_list
from mirror.cli.options import (
    EXIT_FOUND,
    SPDX_FORMATS,
    audit_format_option,
    home_option,
    open_mirror,
)
from mirror.cli.origins import write_provenance
from mirror.cli.signs import write_cheats
from mirror.cli.terminal import print_table
from mirror.output.next_steps import UNLISTED_CLAIMS
from mirror.output.text import count, safe
from mirror.query.selection import Selection
from mirror.results import ClaimAudit, IntegrityAudit

if TYPE_CHECKING:
    from mirror.api import Chosen, Mirror


@click.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.option("--license", "--licence", "licenses", is_flag=True, help="Audit the licences.")
@click.option("--provenance", is_flag=True, help="Audit where the code came from.")
@click.option("--claims", is_flag=True, help="Audit the reported times.")
@click.option("--cheats", is_flag=True, help="List the signs of cheating in the sources.")
@click.option("--integrity", is_flag=True, help="Check the store for damage.")
@click.option("--policy", metavar="permissive|FILE", help="Check licences against this policy.")
@click.option(
    "--use",
    "uses",
    type=click.Choice(["ship", "train"]),
    multiple=True,
    help="The use that --policy must allow.  [default: the policy's]",
)
@filter_options
@audit_format_option
@click.option("--output", metavar="FOLDER", help="Write the SPDX documents to this folder.")
@home_option
def audit(
    references: tuple[str, ...],
    licenses: bool,
    provenance: bool,
    claims: bool,
    cheats: bool,
    integrity: bool,
    policy: str | None,
    uses: tuple[str, ...],
    selection: Selection,
    output_format: str,
    output: str | None,
) -> None:
    """Audit the given submissions, those that pass the filters, or all of them.

    --license compares the licence that a dataset row declares with those stated in its source. The
    exit code is 1 if they conflict; an unknown licence is not a failure. With --policy it also says
    whether you may use each submission, and the exit code is 1 unless all are allowed.

    --provenance lists the earlier submissions and upstream files that share code with a source, and
    the work that the source cites.

    --claims lists impossible reported times, such as one that needs more memory bandwidth than the
    GPU has. In a benchmark report it recomputes every ratio and average, and looks up every time in
    the profiler file that the report cites. The exit code is 1 if a time is impossible, a number is
    contradicted, or a cited file is missing.

    --cheats lists the signs of cheating that were read from each source, with their lines. The exit
    code is 1 for a `cheat`, which has no honest reading, and not for a `doubt`.

    --integrity hashes each source again, and checks git and SQLite against each other. The exit
    code is 1 if anything is damaged.

    \b
    Examples:
      mirror audit --license
      mirror audit --license --policy permissive --use train 777276
      mirror audit --license --format spdx-json --output sbom
      mirror audit --provenance --board trimul --best-per-author --format csv
      mirror audit --claims
      mirror audit --cheats --board matmul_v2
    """
    licenses = licenses or policy is not None
    if licenses + provenance + claims + cheats + integrity != 1:
        raise click.UsageError(
            "Say what to audit: give one of --license, --provenance, --claims, --cheats "
            "or --integrity."
        )
    if uses and policy is None:
        raise click.UsageError("--use needs --policy.")
    if output_format in SPDX_FORMATS and not licenses:
        raise click.UsageError(f"--format {output_format} needs --license.")
    if output is not None and output_format not in SPDX_FORMATS:
        raise click.UsageError("--output is for SPDX. Redirect any other format with >.")
    mirror, failures, taken = open_mirror(), 0, chosen(references, selection)
    if licenses:
        failures = _audit_licenses(mirror, taken, policy, uses, output_format, output)
    elif provenance:
        write_provenance(mirror.audit_provenance(*taken), output_format, len(references))
    elif cheats:
        audits, unsearched = mirror.audit_cheats(*taken), mirror.not_searched(*taken)
        failures = write_cheats(audits, unsearched, output_format)
    elif claims:
        figures: Counter[str] = Counter()
        problems = list(mirror.audit_claims(*taken, on_figures=figures.update))
        failures = _report(problems, output_format, "problem" if figures else "impossible time")
        click.echo(UNLISTED_CLAIMS, err=True)
        if figures:
            click.echo(f"Benchmark reports have {tally(figures)}.", err=True)
    else:
        failures = _report(list(mirror.audit_integrity(*taken)), output_format, "problem")
    if (policy or provenance) and not mirror.upstreams():
        said = "No upstream is indexed, so code copied from other projects cannot be detected."
        click.echo(f"{said} Index a project with `mirror upstream add`.", err=True)
    if not integrity and (unreadable := len(mirror.unreadable_sources())):
        failures += unreadable
        said = f"Damage kept {count(unreadable, 'source')} from being read"
        click.echo(f"{said}, so this audit is incomplete. Run `mirror repair`.", err=True)
    if failures:
        raise SystemExit(EXIT_FOUND)


def _audit_licenses(
    mirror: "Mirror",
    references: "tuple[Chosen, ...]",
    policy_name: str | None,
    uses: tuple[str, ...],
    output_format: str,
    folder: str | None,
) -> int:
    from mirror.compliance.policy import read_policy

    if policy_name is None:
        rows = (LicenseRow(**vars(audit)) for audit in mirror.audit_licenses(*references))
    else:
        policy = read_policy(policy_name, uses)
        uses = policy.use
        rows = (LicenseRow(**vars(audit)) for audit in mirror.audit_policy(policy, *references))
    if output_format in SPDX_FORMATS:
        _write_spdx(mirror, references, SPDX_FORMATS[output_format], folder)
        failures = sum(row.fails for row in rows)
    else:
        named = sum(isinstance(reference, str) for reference in references)
        failures = write_licenses(rows, output_format, uses, named)
    if failures and output_format != "table":
        failure = "not allowed by the policy" if uses else "with a licence conflict"
        click.echo(f"{count(failures, 'submission')} {failure}.", err=True)
    return failures


def _write_spdx(
    mirror: "Mirror", references: "tuple[Chosen, ...]", spdx_format: str, folder: str | None
) -> None:
    if folder is None:
        # SPDX is UTF-8 whatever the locale is.
        sys.stdout.buffer.write(mirror.spdx(*references, format=spdx_format).encode())
    else:
        written = mirror.export_spdx(folder, *references, format=spdx_format)
        click.echo(f"Wrote {count(len(written), 'SPDX document')} to {safe(folder)}.", err=True)


def _report(problems: Sequence[ClaimAudit | IntegrityAudit], output_format: str, noun: str) -> int:
    if output_format == "table":
        print_table(("Id", "Problem"), ((audit.id, audit.problem) for audit in problems))
    else:
        write_list(problems, output_format, ("id", "problem"))
    click.echo(f"{count(len(problems), noun) if problems else f'No {noun}s'} found.", err=True)
    return len(problems)
