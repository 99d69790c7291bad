"""How Dask behaves in a fleet, where that differs from its defaults."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dask.config
from distributed.utils import silence_logging_cmgr

#: The Dask resource that every worker offers. Every other resource is a device.
ANALYSIS = "analysis"
#: A task is given up when this many workers have died running it. Dead workers do not restart,
#: so Dask's default of four would let one kernel stop a small fleet.
MOST_DEATHS = 2
CONNECT_SECONDS = 10

_CONFIG = {
    "distributed.comm.timeouts.connect": f"{CONNECT_SECONDS}s",
    "distributed.scheduler.allowed-failures": MOST_DEATHS - 1,
    "distributed.scheduler.worker-ttl": "60s",
    # An analysis starts on the worker that got its analyzer, and spreads by stealing.
    "distributed.scheduler.work-stealing": True,
    "distributed.scheduler.work-stealing-interval": "100ms",
    # It would drop a worker's copy of an analyzer between two batches.
    "distributed.scheduler.active-memory-manager.start": False,
    # The upstreams' index is large, and is sent as a task so that a worker's death cannot lose it.
    "distributed.admin.large-graph-warning-threshold": "1TB",
    # Nothing should poll a GPU or sample stacks while a kernel is timed.
    "distributed.diagnostics.nvml": False,
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def dask_settings() -> Iterator[None]:
    """Dask logs tracebacks for what we report in a sentence, so it logs only if told to."""
    with dask.config.set(_CONFIG), ExitStack() as stack:
        if not dask.config.get("logging", None):
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL + 1))
        yield
