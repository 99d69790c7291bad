"""What a fleet's worker does for a run. Its thread only waits for the device worker."""

from typing import TYPE_CHECKING, cast

from distributed import get_worker

from mirror.values.orders import Order
from mirror.values.runs import Run

if TYPE_CHECKING:
    from mirror.fleet.worker import FleetWorker


def run_order(order: Order) -> Run:
    worker = cast("FleetWorker", get_worker())
    assert worker.pool, "only a worker with a pool offers a device"
    with worker.leaving_on_failure():
        return worker.pool.submit(order).result()
