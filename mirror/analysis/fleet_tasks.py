"""What a fleet's worker does for an analysis. Its threads only wait for other processes."""

import pickle
import weakref
from collections.abc import Sequence
from queue import Empty, SimpleQueue
from typing import Any, cast

from distributed import get_worker

from mirror.analysis.workers import InputLimits, Worker
from mirror.fleet.worker import FleetWorker


class WarmProcesses:
    """One analyzer's processes on one worker, kept between batches because they start slowly.

    Dask copies this object, without its processes, to each worker that needs it. It drops the
    copies when the client is done or gone, and that stops the processes.
    """

    def __init__(self, pickled_function: bytes, limits: InputLimits) -> None:
        self._pickled_function, self._limits = pickled_function, limits
        self._idle: SimpleQueue[Worker[Any]] = SimpleQueue()
        weakref.finalize(self, _stop_all, self._idle)

    def __reduce__(self) -> tuple[Any, ...]:
        return WarmProcesses, (self._pickled_function, self._limits)

    def take(self) -> Worker[Any]:
        try:
            return self._idle.get_nowait()
        except Empty:
            return Worker(pickle.loads(self._pickled_function), self._limits)

    def put_back(self, process: Worker[Any]) -> None:
        self._idle.put(process)


def analyze_batch(warm: WarmProcesses, sources: Sequence[bytes]) -> list[Any]:
    worker, results = cast(FleetWorker, get_worker()), []
    with worker.leaving_on_failure():
        process = warm.take()
        try:
            for source in sources:
                if worker.has_left.is_set():
                    break  # Nobody will read the results, and the exit waits for this thread.
                process.submit(source)
                results.append(process.result())
        finally:
            warm.put_back(process)
    return results


def _stop_all(idle: SimpleQueue[Worker[Any]]) -> None:
    while not idle.empty():
        idle.get().stop()
