"""`mirror fleet`."""

from importlib.util import find_spec
from pathlib import Path

import click

from mirror.cli.run_options import certificate_option, run_options
from mirror.output.text import safe
from mirror.values.orders import Fleet, RunOptions

_PORT = click.IntRange(0, 65535)


@click.group()
def fleet() -> None:
    """Run a fleet: a Dask cluster for `verify --scheduler` and `analyze --scheduler`.

    \b
    Examples:
      mirror fleet certificate fleet.pem
      mirror fleet scheduler --certificate fleet.pem --host head
      mirror fleet worker tls://head:8786 --certificate fleet.pem
    """


@fleet.command("certificate")
@click.argument("file", type=click.Path(path_type=Path))
def make_certificate(file: Path) -> None:
    """Write a new fleet's certificate and key to one file, which only you can read.

    The scheduler, every worker and every client need a copy. Anyone who has the file can run any
    code on all those machines, outside the sandbox.

    \b
    Example:
      mirror fleet certificate fleet.pem
    """
    from mirror.fleet.certificates import create_certificate

    expires = create_certificate(file)
    _say(f"Wrote {file}, valid until {expires:%Y-%m-%d}. Guard it as you would an SSH key.")


@fleet.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. With the default, only this machine can connect.",
)
@click.option(
    "--port", type=_PORT, default=8786, show_default=True, metavar="N", help="0 picks a free port."
)
@certificate_option
def scheduler(host: str, port: int, certificate: str | None) -> None:
    """Start a fleet's scheduler, which hands out work to the workers.

    It prints its address on stdout and runs until interrupted. It needs no store, torch or GPU.

    \b
    Example:
      mirror fleet scheduler --certificate fleet.pem --host head
    """
    from mirror.fleet.scheduler import run_scheduler

    run_scheduler(Path(_required(certificate)), host, port, on_start=click.echo, say=_say)


@fleet.command()
@click.argument("address")
@click.option("--analysis-only", is_flag=True, help="Only analyse sources; run no kernels.")
@click.option(
    "--host",
    metavar="ADDRESS",
    help="This worker's address.  [default: that of the interface that leads to the scheduler]",
)
@click.option("--port", type=_PORT, default=0, metavar="N", help="[default: a free port]")
@run_options
@certificate_option
def worker(
    address: str,
    analysis_only: bool,
    host: str | None,
    port: int,
    toolchains: list[RunOptions],
    certificate: str | None,
) -> None:
    """Start a worker, which does work for the scheduler at ADDRESS until interrupted.

    It runs kernels as `verify` does, but refuses --unsafe-no-sandbox. Without torch, it only
    analyses sources, --jobs at a time. It needs no store. The exit code is 3 if it loses its
    scheduler or a device.

    \b
    Examples:
      mirror fleet worker tls://head:8786 --certificate fleet.pem
      mirror fleet worker tls://head:8786 --certificate fleet.pem --analysis-only
    """
    from mirror.fleet.worker import run_worker

    joined = Fleet(address, _required(certificate))
    options, *others = toolchains
    if others:
        raise click.UsageError("A worker takes one --python.")
    wants_kernels = options != RunOptions(jobs=options.jobs)
    if analysis_only and wants_kernels:
        raise click.UsageError("--analysis-only runs no kernels, so --jobs is its only run option.")
    if not (analysis_only or wants_kernels or find_spec("torch")):
        _say("torch is not installed, so this worker will analyse sources but run no kernels.")
        analysis_only = True
    run_worker(joined, options, analysis_only=analysis_only, host=host, port=port, say=_say)


def _required(certificate: str | None) -> str:
    if not certificate:
        raise click.UsageError(
            "Give the fleet's --certificate. `mirror fleet certificate` makes one."
        )
    return certificate


def _say(sentence: str) -> None:
    click.echo(safe(sentence), err=True)
