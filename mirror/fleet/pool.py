"""A fleet's devices, as a `Pool`."""

from concurrent.futures import Future

from distributed import KilledWorker

from mirror.fleet.client import PATIENCE, FleetClient
from mirror.fleet.settings import ANALYSIS, MOST_DEATHS
from mirror.fleet.worker import run_order
from mirror.values.errors import CannotRunError
from mirror.values.orders import Fleet, Order
from mirror.values.runs import CPU, Run


class FleetPool:
    """A device is lost once it has had no worker for `patience` seconds."""

    def __init__(self, fleet: Fleet, *, patience: float = PATIENCE) -> None:
        self._client = FleetClient(fleet, patience)
        slots = self._client.slots
        # The first is the default: the GPU that the fleet has most of.
        self._names = sorted(
            slots.keys() - {ANALYSIS}, key=lambda name: (name == CPU, -slots[name], name)
        )
        if not self._names:
            self.close()
            raise CannotRunError(
                f"The fleet at {self._client.address} has no worker that runs kernels. "
                "Start one with `mirror fleet worker`, on a machine with the `verify` extra."
            )

    @property
    def devices(self) -> dict[str, int]:
        """The devices at the start, with their current slots. A lost one keeps a slot, to wait."""
        return {name: self._client.slots.get(name, 1) for name in self._names}

    def submit(self, order: Order) -> Future[Run]:
        return self._client.start(self._run(order))

    def close(self) -> None:
        self._client.close()

    async def _run(self, order: Order) -> Run:
        try:
            return await self._client.call(order.device, run_order, order)
        except KilledWorker:
            reason = f"{MOST_DEATHS} of the fleet's workers died while running it"
            return Run.not_made(order.board, order.source, reason, order.device)
