"""What the scheduler's process and a worker's have in common."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any

import dask.config
from distributed.comm.addressing import unparse_host_port
from distributed.node import ServerNode

from mirror.fleet.settings import dask_settings
from mirror.values.errors import MirrorError


class WithoutHttp(ServerNode):
    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        """Even with no dashboard, Dask would serve logs and a proxy to anyone who asks."""


def serve_until_stopped(serve: Callable[[], Coroutine[None, None, None]]) -> None:
    """Run `serve` until it ends, or until Ctrl-C or SIGTERM cancels it."""

    async def stoppable() -> None:
        task = asyncio.create_task(serve())
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    # Dask imports from its scratch folder, which by default has a known name in /tmp.
    with (
        TemporaryDirectory(prefix="mirror-fleet-") as scratch,
        dask.config.set({"temporary-directory": scratch}),
        dask_settings(),
    ):
        asyncio.run(stoppable())


def listening_address(host: str, port: int) -> str:
    if not host or "/" in host or host.count(":") == 1:
        raise MirrorError(f"Cannot listen on {host!r}: it is not a host name or an IP address.")
    return f"tls://{unparse_host_port(host, port)}"


async def start(node: ServerNode, address: str) -> None:
    try:
        await node
    except RuntimeError as error:
        cause = getattr(error.__cause__, "strerror", None) or error.__cause__
        raise MirrorError(
            f"Cannot listen on {address}: {cause}. Check --host and --port."
        ) from error
