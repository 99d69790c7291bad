"""The builders of one device: how many run at once, and when they must stand still."""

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


class BuildQueue:
    def __init__(self, width: int) -> None:
        self._places = threading.Semaphore(width)
        self._changed = threading.Condition()
        self._running: set[Process] = set()
        self._turn = Turn()
        self._is_paused = False

    def run(self, start: Callable[[], Process], seconds: float) -> bool:
        """Whether the builder ended by itself within `seconds`, which do not count a pause.

        Any status will do, since an extension may exit when it finds no GPU.
        """
        with self._places:
            with self._changed:
                self._changed.wait_for(lambda: not self._is_paused)
                self._running.add(process := start())
                self._turn.beside_builders = True
            try:
                while seconds > 0 and not process.has_ended:
                    time.sleep(_POLL_SECONDS)
                    seconds -= 0 if self._is_paused else _POLL_SECONDS
            finally:
                with self._changed:
                    self._running.remove(process)
                ending = process.stop()
        return seconds > 0 and not ending.limit

    @contextmanager
    def turn(self, *, paused: bool) -> Iterator[Turn]:
        """For the holder of the device lock. A pause lasts until the turn ends."""
        with self._changed:
            self._turn = turn = Turn(bool(self._running))
        try:
            if paused:
                self.pause()
            yield turn
        finally:
            with self._changed:
                self._turn = Turn()
                self._set_paused(False)

    def pause(self) -> None:
        """Call it before the turn's first sample that a builder could have lengthened."""
        with self._changed:
            self._turn.beside_builders = False
            self._set_paused(True)

    def _set_paused(self, paused: bool) -> None:
        if paused != self._is_paused:
            self._is_paused = paused
            for process in self._running:
                process.set_paused(paused)
            self._changed.notify_all()
