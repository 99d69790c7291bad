"""To join a fleet, a machine needs its certificate and the same versions as its scheduler."""

import asyncio
from importlib.metadata import version
from urllib.parse import urlsplit

from distributed import Security
from distributed.comm.core import FatalCommClosedError
from distributed.core import rpc

from mirror.analyzers import licenses, provenance, techniques
from mirror.fleet.settings import CONNECT_SECONDS
from mirror.kernels.problems.boards import VERSIONS
from mirror.values.errors import CannotRunError, MirrorError

#: The key under which a scheduler publishes its `versions()`.
VERSIONS_KEY = "mirror-versions"


def versions() -> dict[str, str]:
    """The versions that must match, so that every machine gives the same results."""
    return {
        "mirror": version("kernel-mirror"),
        "Dask": version("distributed"),
        "licence rules": str(licenses.RULES_VERSION),
        "provenance rules": str(provenance.RULES_VERSION),
        "technique rules": str(techniques.RULES_VERSION),
        **{f"problem {board}": number for board, number in VERSIONS.items()},
    }


def tls_address(given: str) -> str:
    """A bare HOST:PORT means TLS too."""
    try:
        parts = urlsplit(given if "://" in given else f"tls://{given}")
        is_whole = (parts.hostname or "").encode("idna") and parts.port and not parts.username
    except ValueError:
        is_whole = False
    if not is_whole or parts.path.strip("/"):
        raise MirrorError(f"{given!r} is not a scheduler's address, such as tls://head:8786.")
    if parts.scheme != "tls":
        raise MirrorError(f"A fleet works only over TLS, so {given} must start with tls://.")
    return f"tls://{parts.netloc}"


async def ask_admission(address: str, security: Security, role: str) -> None:
    """Every client and worker must match the scheduler's versions, and so they match each other."""
    arguments = security.get_connection_args(role)
    try:
        # Dask puts no limit on the wait for a peer that accepts and then says nothing.
        async with (
            asyncio.timeout(2 * CONNECT_SECONDS),
            rpc(address, connection_args=arguments) as scheduler,
        ):
            identity = await scheduler.identity(n_workers=0)
    except FatalCommClosedError as error:
        raise CannotRunError(
            f"The scheduler at {address} and this machine do not share a certificate. "
            "Give --certificate the file that the scheduler was started with."
        ) from error
    except OSError as error:
        raise CannotRunError(
            f"No scheduler answers at {address}. `mirror fleet scheduler` starts one."
        ) from error
    if (theirs := identity.get(VERSIONS_KEY)) is None:
        raise CannotRunError(f"{address} was not started by `mirror fleet scheduler`.")
    if theirs != (ours := versions()):
        differences = "; ".join(
            f"{name}: {ours.get(name, 'none')} here, {theirs.get(name, 'none')} there"
            for name in ours | theirs
            if ours.get(name) != theirs.get(name)
        )
        raise CannotRunError(
            f"The fleet at {address} has other versions ({differences}). "
            "Install the same versions on every machine."
        )
