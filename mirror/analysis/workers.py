"""Worker processes for functions that hostile input can hang, exhaust or kill.

`multiprocessing` would import the caller's main script again in each worker, and one dead worker
fails every task in a `ProcessPoolExecutor`. These start from this module, and fail one by one.
"""

import os
import re
import resource
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any, Generic, TypeVar

from mirror.values.errors import CannotRunError

Value = TypeVar("Value")
#: Pairs of a key and the bytes to analyse.
Inputs = Iterable[tuple[str, bytes]]

_BYTES_IN_A_ROW = 8 * 2**20
# numpy would reserve memory for a thread on each core, and that counts against the limit.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
# Each reason of a `Failure`, and what the techniques analyzer says of a parser's `MemoryError`.
_FAILURE = re.compile(
    r"^analysis (took|needed) over |^the analyzer |too large or nested too deeply"
)


@dataclass(frozen=True)
class InputLimits:
    #: Processor time for one input, so that a busy machine changes no result.
    cpu_seconds: float = 30
    memory_bytes: int = 2 * 2**30


@dataclass(frozen=True)
class Failure:
    """No result. The fault may be the machine's, so another try may give one."""

    reason: str


def is_failure(problem: str) -> bool:
    """Whether a stored problem may be the machine's fault, here or in an earlier release."""
    return bool(_FAILURE.search(problem))


def map_in_workers(
    function: Callable[[bytes], Value],
    inputs: Inputs,
    processes: int,
    limits: InputLimits,
    in_a_row: int = 1,
) -> Iterator[tuple[str, Value | Failure]]:
    """Each input's key with its result, as they finish. `function` must be importable.

    A worker gets up to `in_a_row` consecutive inputs, so that it can reuse what they share.
    """
    queues = {Worker(function, limits): deque[tuple[str, bytes]]() for _ in range(processes)}
    rows = batches(inputs, in_a_row, _BYTES_IN_A_ROW)
    busy: dict[object, tuple[str, Worker[Value]]] = {}

    def give_work(worker: Worker[Value]) -> None:
        if not (queue := queues[worker]):
            queue += next(rows, ())
        if queue:
            key, data = queue.popleft()
            worker.submit(data)
            busy[worker.connection] = key, worker

    try:
        for worker in queues:
            give_work(worker)
        while busy:
            for connection in wait([worker.connection for _, worker in busy.values()]):
                key, worker = busy.pop(connection)
                yield key, worker.result()
                give_work(worker)
    finally:
        for worker in queues:
            worker.stop()


def batches(inputs: Inputs, count: int, size: int) -> Iterator[list[tuple[str, bytes]]]:
    """Each ends once it has `count` inputs or `size` bytes."""
    batch, held = [], 0
    for key, data in inputs:
        batch.append((key, data))
        held += len(data)
        if len(batch) >= count or held >= size:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


class Worker(Generic[Value]):
    """One process, which takes one input at a time and is replaced if it dies."""

    def __init__(self, function: Callable[[bytes], Value], limits: InputLimits) -> None:
        self._function = function
        self._limits = limits
        self._start()

    def submit(self, data: bytes) -> None:
        if not self._is_ready:
            self._await_start()
        self._data = data
        with suppress(ConnectionError):  # `result` deals with a dead worker.
            self.connection.send_bytes(data)

    def result(self, *, may_retry: bool = True) -> Value | Failure:
        try:
            result: Value | Failure = self.connection.recv()
        except (EOFError, OSError):
            pass
        else:
            if isinstance(result, Failure):
                self._restart()  # A lack of memory can leave a module half imported.
            return result
        status = self._process.wait()
        self._restart()
        if status == -signal.SIGPROF:
            return Failure(f"analysis took over {self._limits.cpu_seconds:g} s of processor time")
        # An earlier input or someone else may have killed it, so only a second death counts.
        if may_retry:
            self.submit(self._data)
            return self.result(may_retry=False)
        cause = signal.strsignal(-status) if status < 0 else f"exit code {status}"
        return Failure(f"the analyzer crashed or ran out of memory ({cause})")

    def stop(self) -> None:
        self.connection.close()
        self._process.kill()
        self._process.wait()

    def _restart(self) -> None:
        self.stop()
        self._start()

    def _start(self) -> None:
        self.connection, theirs = Pipe()
        # The same modules as ours, but none from the current folder, which may hold submissions.
        search_path = [*filter(None, sys.path), str(Path(__file__).parents[2])]
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(map(str, search_path))}
                | _ONE_THREAD,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # Ctrl-C must reach only us, or it would be stored as the input's fault.
                start_new_session=True,
            )
        self._is_ready = False

    def _await_start(self) -> None:
        try:
            self.connection.send((self._function, self._limits))
            self.connection.recv()
        except (EOFError, OSError) as error:
            raise CannotRunError(
                f"Cannot start an analysis process with {sys.executable}. "
                "Check that this Python can import mirror, then run the command again."
            ) from error
        self._is_ready = True


def serve(connection: Connection) -> None:
    """A worker's main loop. It ends when the other side of `connection` closes."""
    function, limits = connection.recv()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # A lower limit is in force already, or this is macOS.
        resource.setrlimit(resource.RLIMIT_AS, (limits.memory_bytes, limits.memory_bytes))
    connection.send("ready")
    while True:
        data = connection.recv_bytes()
        # Nothing handles SIGPROF, so it ends the process even inside native code.
        signal.setitimer(signal.ITIMER_PROF, limits.cpu_seconds)
        connection.send(_attempt(function, data, limits))


def _attempt(function: Callable[[bytes], Any], data: bytes, limits: InputLimits) -> Any:
    try:
        return function(data)
    except MemoryError:
        most = f"{limits.memory_bytes >> 20:,} MiB of memory"
        return Failure(f"analysis needed over {most}, or more than the machine could give")
    except Exception as error:
        return Failure(f"the analyzer failed with {type(error).__name__}: {str(error)[:200]}")


if __name__ == "__main__":
    # Imported by its real name, so that the parent can unpickle a `Failure` made here.
    from mirror.analysis import workers

    workers.serve(Connection(int(sys.argv[1])))
