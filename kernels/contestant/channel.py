"""Small JSON messages between judge and contestant, with file descriptors beside them."""

import json
import os
import socket
from collections.abc import Sequence
from typing import Any

Message = dict[str, Any]

LONGEST_MESSAGE = 1 << 16
# Linux passes no more in one message.
MOST_DESCRIPTORS = 253


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def send(self, message: Message, fds: Sequence[int] = ()) -> None:
        socket.send_fds(self._connection, [json.dumps(message).encode()], fds)

    def receive(self, timeout: float | None = None, *, takes_fds: bool = False) -> Message:
        """Anything malformed is a `ValueError`. The caller owns the descriptors under `fds`."""
        self._connection.settimeout(None if timeout is None else max(timeout, 0.001))
        if not takes_fds:
            return _parse(self._connection.recv(LONGEST_MESSAGE))
        packet, fds, _, _ = socket.recv_fds(self._connection, LONGEST_MESSAGE, MOST_DESCRIPTORS)
        try:
            return _parse(packet) | {"fds": fds}
        except (EOFError, ValueError):
            for fd in fds:
                os.close(fd)
            raise

    def close(self) -> None:
        self._connection.close()


def _parse(packet: bytes) -> Message:
    if not packet:
        raise EOFError
    try:
        message = json.loads(packet)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    if not isinstance(message, dict):
        raise ValueError("not an object")
    return message
