"""Small JSON messages between judge and contestant, each with at most one file descriptor."""

import json
import socket
from typing import Any

Message = dict[str, Any]

LONGEST_MESSAGE = 1 << 16


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def send(self, message: Message, fd: int | None = None) -> None:
        socket.send_fds(
            self._connection, [json.dumps(message).encode()], [] if fd is None else [fd]
        )

    def receive(self, timeout: float) -> Message:
        """The judge's side, which takes no descriptors. Anything malformed is a `ValueError`."""
        self._connection.settimeout(max(timeout, 0.001))
        return _parse(self._connection.recv(LONGEST_MESSAGE))

    def receive_with_fd(self) -> tuple[Message, int | None]:
        packet, fds, _, _ = socket.recv_fds(self._connection, LONGEST_MESSAGE, 1)
        return _parse(packet), fds[0] if fds else None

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
