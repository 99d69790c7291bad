"""A connection to a fleet. No call hangs: it returns a result, or says what was lost."""

import asyncio
import logging
import warnings
from collections import Counter
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from time import monotonic
from typing import Any, TypeVar, cast
from weakref import WeakSet

import distributed
from anyio.from_thread import start_blocking_portal
from distributed.client import ClosedClientError, FutureCancelledError
from distributed.versions import VersionMismatchWarning

from mirror.fleet.admission import ask_admission, tls_address
from mirror.fleet.certificates import load_security
from mirror.fleet.settings import CONNECT_SECONDS, dask_settings
from mirror.values.errors import CannotRunError
from mirror.values.orders import Fleet

Value = TypeVar("Value")

#: How many seconds a task waits when no worker can take it, since one may be restarting.
PATIENCE = 60
_POLL_SECONDS = 1
_log = logging.getLogger(__name__)


class FleetClient:
    """Dask's client lives on an event loop in a thread of its own. Call this from any other."""

    def __init__(self, fleet: Fleet, patience: float = PATIENCE) -> None:
        self.address, security = tls_address(fleet.scheduler), load_security(fleet.certificate)
        #: How many tasks the workers can have under way, by resource. It follows their changes.
        self.slots: dict[str, int] = {}
        self._patience = patience
        self._missing_since: dict[str, float] = {}
        self._calls: WeakSet[asyncio.Task[Any]] = WeakSet()
        with ExitStack() as stack:
            stack.enter_context(dask_settings())
            portal = stack.enter_context(start_blocking_portal(name="mirror-fleet"))
            self._loop = portal.call(asyncio.get_running_loop)
            # Admission compares the versions that matter. Dask would warn of numpy's as well.
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                self.start(self._connect(security)).result()
            stack.callback(lambda: self.start(self._disconnect()).result())
            self._closing = stack.pop_all()

    def start(self, work: Coroutine[None, None, Value]) -> Future[Value]:
        """Run `call` or `hold`, or a coroutine that awaits them."""
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def hold(
        self, resource: str, function: Callable[..., Value], *arguments: object
    ) -> "distributed.Future[Value]":
        """Start a task whose result stays in the fleet, for other tasks, until it is released."""
        try:
            # Not pure, or an equal task from any client would be given this one's result.
            return self._client.submit(function, *arguments, resources={resource: 1}, pure=False)
        except ClosedClientError as error:
            raise self._lost() from error

    async def call(
        self, resource: str, function: Callable[..., Value], *arguments: object
    ) -> Value:
        """However often Dask starts the task, one result comes back. May raise `KilledWorker`."""
        self._calls.add(cast("asyncio.Task[Any]", asyncio.current_task()))
        task = await self.hold(resource, function, *arguments)
        # Never cancelled, since Dask fetches several results in one request. `release` ends it.
        result: asyncio.Future[Value] = asyncio.ensure_future(self._client.gather(task))
        result.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
        try:
            while not (await asyncio.wait([result], timeout=_POLL_SECONDS))[0]:
                self._check_for(resource)
            return result.result()
        except (FutureCancelledError, ClosedClientError, OSError) as error:
            raise self._lost() from error
        finally:
            task.release()

    def close(self) -> None:
        """Cancels what is unfinished."""
        self._closing.close()

    async def _connect(self, security: distributed.Security) -> None:
        await ask_admission(self.address, security, "client")
        try:
            self._client: distributed.Client = await distributed.Client(
                self.address, security=security, asynchronous=True, set_as_default=False
            )
            scheduler = await self._count_slots()
        except OSError as error:
            raise self._lost() from error
        self._watch = asyncio.create_task(self._follow(scheduler))

    async def _disconnect(self) -> None:
        for task in (self._watch, *self._calls):
            task.cancel()
        with suppress(OSError):
            await self._client.close(timeout=CONNECT_SECONDS)

    async def _follow(self, scheduler: str) -> None:
        """Ends when the scheduler is lost. A restarted one has not checked our versions."""
        with suppress(OSError):
            while self._client.status == "running" and await self._count_slots() == scheduler:
                await asyncio.sleep(_POLL_SECONDS)

    async def _count_slots(self) -> str:
        """Returns the scheduler's id."""
        async with asyncio.timeout(PATIENCE):
            identity = await self._client.rpc(self.address).identity(n_workers=-1)
        slots: Counter[str] = Counter()
        for worker in identity["workers"].values():
            slots.update({name: int(number) for name, number in worker["resources"].items()})
        self.slots = dict(slots)
        for resource in slots:
            self._missing_since.pop(resource, None)
        return str(identity["id"])

    def _check_for(self, resource: str) -> None:
        if self._watch.done():
            raise self._lost()
        if resource in self.slots:
            return
        if resource not in self._missing_since:
            self._missing_since[resource] = monotonic()
            _log.warning("No worker is left for %s. Waiting %g s.", resource, self._patience)
        if monotonic() - self._missing_since[resource] >= self._patience:
            raise CannotRunError(
                f"The fleet at {self.address} has no worker left for {resource}. "
                "What was finished is kept. Start one, and run this again."
            )

    def _lost(self) -> CannotRunError:
        return CannotRunError(
            f"Lost the scheduler at {self.address}. "
            "What was finished is kept. Run this again when the fleet is back."
        )
