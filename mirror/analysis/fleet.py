"""Runs an analyzer on a fleet's workers."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

from distributed import KilledWorker

from mirror.analysis.fleet_tasks import WarmProcesses, analyze_batch
from mirror.analysis.workers import InputLimits, Inputs, batches
from mirror.fleet.client import FleetClient
from mirror.fleet.settings import ANALYSIS, MOST_DEATHS
from mirror.values.errors import CannotRunError

# A task costs Dask about as much as one source costs the quickest analyzer.
_BATCH_SOURCES = 32
_BATCH_BYTES = 2**20
# Results are taken in order, so the other slots need work while one has a slow source.
_BATCHES_FOR_SLOT = 4


def require_worker(client: FleetClient) -> None:
    if ANALYSIS not in client.slots:
        raise CannotRunError(
            f"The fleet at {client.address} has no worker. Start one with `mirror fleet worker`."
        )


def map_on_fleet(
    client: FleetClient, function: Callable[[bytes], Any], inputs: Inputs, limits: InputLimits
) -> Iterator[tuple[str, Any]]:
    """As `map_in_workers`, but in the order given. `function` is sent once."""
    held = client.hold(ANALYSIS, WarmProcesses, pickle.dumps(function), limits)
    warm = client.start(held).result()
    under_way: deque[tuple[list[str], Future[list[Any]]]] = deque()

    def oldest() -> Iterator[tuple[str, Any]]:
        keys, results = under_way.popleft()
        return zip(keys, results.result(), strict=True)

    try:
        for batch in map(dict, batches(inputs, _BATCH_SOURCES, _BATCH_BYTES)):
            call = client.call(ANALYSIS, analyze_batch, warm, list(batch.values()))
            under_way.append((list(batch), client.start(call)))
            while len(under_way) >= _BATCHES_FOR_SLOT * client.slots.get(ANALYSIS, 1):
                yield from oldest()
        while under_way:
            yield from oldest()
    except KilledWorker as error:
        # Sources are analysed in child processes and cannot kill a worker, so none is blamed.
        raise CannotRunError(
            f"{MOST_DEATHS} of the fleet's workers died during this analysis. "
            "What was finished is kept. Run this again."
        ) from error
    finally:
        for _, results in under_way:
            results.cancel()
        warm.release()
