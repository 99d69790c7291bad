"""The options that say how and where kernels run."""

from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from mirror.cli.options import Command
from mirror.kernels.problems.location import remember_checkout, remembered_checkout
from mirror.values.errors import MirrorError
from mirror.values.orders import Fleet, RunOptions

_RUN_OPTIONS = (
    click.option(
        "--problems",
        metavar="FOLDER",
        help="A clone of github.com/gpu-mode/reference-kernels, for more boards.  "
        "[default: the last one given]",
    ),
    click.option(
        "--device", type=click.Choice(["cpu", "gpu"]), help="[default: the GPU, if torch sees one]"
    ),
    click.option(
        "--sandbox",
        type=click.Choice(["bubblewrap", "landlock"]),
        help="[default: the first of these that works]",
    ),
    click.option(
        "--unsafe-no-sandbox",
        is_flag=True,
        help="Give kernels all your user's permissions. Such a run cannot confirm a time.",
    ),
    click.option(
        "--python",
        metavar="PATH",
        multiple=True,
        help="Run kernels in this Python, which needs torch. Repeat it in `verify` to compare.",
    ),
    click.option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="Time limit for the tests, and again for timing.  [default: the board's; 90 on a CPU]",
    ),
    click.option(
        "--memory",
        "memory_gib",
        type=float,
        metavar="GIB",
        help="Host memory limit for each kernel.  [default: 24; 4 on a CPU]",
    ),
    click.option(
        "--jobs",
        "-j",
        type=int,
        metavar="N",
        help="How many kernels to test at once on each GPU.  [default: by cores and memory]",
    ),
)
certificate_option = click.option(
    "--certificate",
    metavar="FILE",
    envvar="MIRROR_CERTIFICATE",
    help="The fleet's certificate and key.  [default: $MIRROR_CERTIFICATE]",
)


def run_options(command: Command) -> Command:
    """As `toolchains`: one `RunOptions` for each `--python`."""

    @wraps(command)
    def with_options(**arguments: Any) -> Any:
        given = {field.name: arguments.pop(field.name) for field in fields(RunOptions)}
        toolchains = [RunOptions(**given | {"python": path}) for path in given["python"] or [None]]
        if given["problems"]:
            _remember(Path(given["problems"]))
        return command(toolchains=toolchains, **arguments)

    for option in reversed(_RUN_OPTIONS):
        option(with_options)
    return with_options


def _remember(folder: Path) -> None:
    from mirror.kernels.problems.tasks import Checkout

    Checkout(folder)  # It raises for any other folder.
    if folder.resolve() != remembered_checkout():
        try:
            remember_checkout(folder)
        except MirrorError as error:
            click.echo(error, err=True)
        else:
            click.echo(f"Later runs will use {folder.resolve()} without --problems.", err=True)


def fleet_options(command: Command) -> Command:
    """`--scheduler` and `--certificate`, as one `fleet`, which is None for this machine."""

    @click.option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask fleet.")
    @certificate_option
    @wraps(command)
    def with_fleet(scheduler: str | None, certificate: str | None, **arguments: Any) -> Any:
        if scheduler == "":
            raise click.UsageError("--scheduler was given an empty address.")
        if scheduler and not certificate:
            raise click.UsageError("--scheduler needs the fleet's --certificate.")
        fleet = Fleet(scheduler, certificate) if scheduler and certificate else None
        return command(fleet=fleet, **arguments)

    return with_fleet
