"""The `mirror` command."""

import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any

import click

from mirror.cli.analyze import analyze
from mirror.cli.audit import audit
from mirror.cli.boards import boards
from mirror.cli.completion import completion
from mirror.cli.curate import curate
from mirror.cli.diff import diff
from mirror.cli.doctor import doctor
from mirror.cli.export import export
from mirror.cli.fleet import fleet
from mirror.cli.import_files import import_files
from mirror.cli.key import key
from mirror.cli.list_submissions import list_submissions
from mirror.cli.options import EXIT_CANNOT_RUN, EXIT_USAGE, home_option
from mirror.cli.publish import publish
from mirror.cli.repair import repair
from mirror.cli.serve import serve
from mirror.cli.show import show
from mirror.cli.source import source
from mirror.cli.takedown import takedown
from mirror.cli.upstream import upstream
from mirror.cli.vendor import vendor
from mirror.cli.verify import verify
from mirror.output.text import safe
from mirror.values.errors import CannotRunError, MirrorError


class _Commands(click.Group):
    """Turns every expected way of stopping into a message and an exit code."""

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except MirrorError as error:
            click.echo("Error: " + safe(str(error), keep="\n"), err=True)
            ctx.exit(EXIT_CANNOT_RUN if isinstance(error, CannotRunError) else EXIT_USAGE)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            _abandon_stdout()
            ctx.exit(128 + signal.SIGPIPE)
        except OSError as error:
            _abandon_stdout()
            click.echo(f"Error: {safe(str(error))}", err=True)
            ctx.exit(EXIT_USAGE)


def _abandon_stdout() -> None:
    """Python flushes stdout once more as it exits, and would report the same failure again."""
    with suppress(io.UnsupportedOperation):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kernel-mirror")
@home_option
def main() -> None:
    """Mirror GPU kernel submissions, audit their licences and re-run them in a sandbox.

    \b
    Examples:
      mirror import submissions.jsonl
      mirror list --board matmul_v2 --gpu H100 --sort time

    \b
    Exit codes:
      0  done, and nothing is wrong
      1  done, but found a problem: a rejected row, a licence that fails the audit, a failed kernel
      2  wrong usage, an unknown id or unreadable input
      3  this machine lacks something that the command needs
    """


_COMPLIANCE = (audit, upstream, curate, vendor, takedown)
for _command in (
    import_files,
    analyze,
    list_submissions,
    boards,
    show,
    diff,
    source,
    export,
    serve,
    publish,
    *_COMPLIANCE,
    verify,
    fleet,
    key,
    repair,
    doctor,
    completion,
):
    main.add_command(_command)
