"""The scheduler: it hands tasks to workers, and hands them out again if a worker dies."""

import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from distributed import Scheduler, SchedulerPlugin

from mirror.fleet.admission import VERSIONS_KEY, versions
from mirror.fleet.certificates import load_security
from mirror.fleet.serving import WithoutHttp, listening_address, serve_until_stopped, start


def run_scheduler(
    certificate: Path,
    host: str,
    port: int,
    *,
    on_start: Callable[[str], None],
    say: Callable[[str], None],
) -> None:
    """Until Ctrl-C or SIGTERM. `on_start` gets its address."""
    security, address = load_security(certificate), listening_address(host, port)

    async def serve() -> None:
        scheduler = _Scheduler(
            host=address, port=port, security=security, dashboard=False, plugins=[_WorkerLog(say)]
        )
        await start(scheduler, address)
        try:
            on_start(scheduler.address)
            await scheduler.finished()  # type: ignore[no-untyped-call]
        finally:
            await scheduler.close()

    serve_until_stopped(serve)


class _Scheduler(WithoutHttp, Scheduler):
    _versions = versions()

    def identity(self, n_workers: int = -1) -> dict[str, Any]:
        return super().identity(n_workers) | {VERSIONS_KEY: self._versions}

    async def listen(self, *arguments: Any, **options: Any) -> None:
        # On 0.0.0.0, Dask would find a name for itself by aiming a socket at a public address.
        options["default_host"] = socket.gethostname()
        await super().listen(*arguments, **options)  # type: ignore[no-untyped-call]


class _WorkerLog(SchedulerPlugin):
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say

    def add_worker(self, scheduler: Scheduler, worker: str) -> None:
        self._say(f"{worker} joined, and offers {', '.join(scheduler.workers[worker].resources)}.")

    def remove_worker(self, scheduler: Scheduler, worker: str, **details: Any) -> None:
        self._say(f"{worker} left.")
