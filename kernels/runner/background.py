"""The host's work for later kernels, which stands still while it could lengthen a timed call."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mirror.kernels.sandbox import Process

_POLL_SECONDS = 0.05


@dataclass
class Turn:
    """One kernel's time alone on the device."""

    #: Whether a builder has run during it.
    beside_builders: bool = False


class Background:
    """For one device: its builders, and the processes that are still importing torch."""

    def __init__(self, most_builders: int) -> None:
        self._places = threading.Semaphore(most_builders)
        self._changed = threading.Condition()
        self._processes: set[Process] = set()
        self._builders = 0
        self._turn = Turn()
        self._paused_at: float | None = None
        self._paused_seconds = 0.0

    def clock(self) -> float:
        """Seconds that stand still in a pause, for the time limits of what is paused."""
        with self._changed:
            return (self._paused_at or time.monotonic()) - self._paused_seconds

    def add(self, process: Process) -> None:
        with self._changed:
            self._processes.add(process)
            if self._paused_at:
                process.set_paused(True)

    def remove(self, process: Process) -> None:
        """It runs on. Call this before the process is stopped."""
        with self._changed:
            if self._paused_at and process in self._processes:
                process.set_paused(False)
            self._processes.discard(process)

    def build(self, start: Callable[[], Process], seconds: float) -> bool:
        """Whether the builder ended by itself within `seconds`.

        Any status will do, since an extension may exit when it finds no GPU.
        """
        with self._places:
            with self._changed:
                self._changed.wait_for(lambda: not self._paused_at)
                self.add(process := start())
                self._builders += 1
                self._turn.beside_builders = True
            try:
                deadline = self.clock() + seconds
                while not (has_ended := process.has_ended) and self.clock() < deadline:
                    time.sleep(_POLL_SECONDS)
            finally:
                with self._changed:
                    self.remove(process)
                    self._builders -= 1
                ending = process.stop()
        return has_ended and not ending.limit

    @contextmanager
    def turn(self, *, paused: bool) -> Iterator[Turn]:
        """For the holder of the device lock. A pause lasts until the turn ends."""
        with self._changed:
            self._turn = turn = Turn(self._builders > 0)
        try:
            if paused:
                self.pause()
            yield turn
        finally:
            self.end_turn()

    def pause(self) -> None:
        """Call it before the turn's first sample that a busy host could have lengthened."""
        with self._changed:
            self._turn.beside_builders = False
            if not self._paused_at:
                self._paused_at = time.monotonic()
                for process in self._processes:
                    process.set_paused(True)

    def end_turn(self) -> None:
        with self._changed:
            self._turn = Turn()
            if self._paused_at:
                self._paused_seconds += time.monotonic() - self._paused_at
                self._paused_at = None
                for process in self._processes:
                    process.set_paused(False)
                self._changed.notify_all()
