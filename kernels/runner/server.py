"""A sandboxed process that answers the judge, and the line to it."""

from mirror.kernels.contestant.channel import Channel, Message
from mirror.kernels.runner.background import Background
from mirror.kernels.sandbox import Ending, Process


class Server:
    """Until its first reply it only imports libraries, and so is part of the background."""

    def __init__(self, process: Process, channel: Channel, background: Background) -> None:
        self._process, self._channel, self._background = process, channel, background
        self.send = channel.send
        self._is_starting = True
        background.add(process)

    @property
    def is_waiting(self) -> bool:
        """Whether it still lives, and has sent nothing unasked."""
        try:
            self._channel.receive(timeout=0)
        except (EOFError, OSError, ValueError) as error:
            return isinstance(error, TimeoutError)
        return False

    def receive(self, seconds: float, *, takes_fds: bool = False) -> Message:
        """The time in which it is paused does not count."""
        if not self._is_starting:
            return self._channel.receive(seconds, takes_fds=takes_fds)
        clock = self._background.clock
        deadline = clock() + seconds
        while True:
            try:
                reply = self._channel.receive(deadline - clock(), takes_fds=takes_fds)
            except TimeoutError:
                if clock() >= deadline:
                    raise
            else:
                self._is_starting = False
                self._background.remove(self._process)
                return reply

    def stop(self, grace: float = 0) -> Ending:
        self._background.remove(self._process)
        return self._process.stop(grace)

    def close(self) -> None:
        self.stop()
        self._channel.close()
