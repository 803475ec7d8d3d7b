"""Ready and done signals between the runners of a bench.

One TCP connection carries one run's signals as JSON lines, each with the campaign's token.
A signal only names a run of the receiver's own plan; it never says what to do.
"""

from __future__ import annotations

import hmac
import json
import socket
import time

from jitterlab.common.errors import LabError
from jitterlab.common.messages.runner import Signal
from jitterlab.host.jobs.surroundings import Waiter

_MAX_LINE = 1 << 16
_MAX_STRANGERS = 64


class LinkError(LabError):
    """The other runner is gone, or cannot be reached."""


class Channel:
    def __init__(self, connection: socket.socket, token: str) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(10)
        self._connection, self._token, self._buffer = connection, token, b""

    def fileno(self) -> int:
        return self._connection.fileno()

    def close(self) -> None:
        self._connection.close()

    def send(self, signal: Signal) -> None:
        line = json.dumps({"token": self._token, **signal}).encode() + b"\n"
        try:
            self._connection.sendall(line)
        except OSError as error:
            raise LinkError(error.strerror or "timed out") from None

    def take(self) -> Signal | None:
        """Read what has arrived. None until a whole signal is there."""
        if b"\n" not in self._buffer:
            try:
                received = self._connection.recv(_MAX_LINE)
            except OSError as error:
                raise LinkError(error.strerror or "timed out") from None
            self._buffer += received
            if not received or len(self._buffer) > _MAX_LINE:
                raise LinkError("its runner closed the connection")
        if b"\n" not in self._buffer:
            return None
        line, _, self._buffer = self._buffer.partition(b"\n")
        try:
            message: Signal = json.loads(line)
            if hmac.compare_digest(message["token"], self._token):
                return message
        except (ValueError, TypeError, KeyError, RecursionError):
            pass
        raise LinkError("it belongs to another campaign")

    def receive(self, waiter: Waiter, seconds: float) -> Signal:
        deadline = time.monotonic() + seconds
        while b"\n" in self._buffer or waiter.until(deadline, [self]):
            message = self.take()
            if message:
                return message
        raise LinkError(f"no answer in {seconds:.0f} s")


def connect(
    source: str, peer: tuple[str, int], token: str, waiter: Waiter, patience_s: float
) -> Channel:
    deadline = time.monotonic() + patience_s
    while True:
        try:
            return Channel(socket.create_connection(peer, 3, (source, 0)), token)
        except OSError as error:
            if time.monotonic() > deadline:
                why = error.strerror or "timed out"
                raise LinkError(f"{peer[0]} port {peer[1]}: {why}") from None
            waiter.sleep(0.2)


class Listener:
    """Hands over only connections that show the token. Strangers can neither enter nor block."""

    def __init__(self, address: str, port: int, client: str, token: str) -> None:
        family, _, _, _, where = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0]
        try:
            self._socket = socket.create_server(where, family=family, backlog=128)
        except OSError as error:
            raise LabError(f"cannot listen on {address} port {port}: {error.strerror}") from None
        self._socket.setblocking(False)
        self._client = socket.getaddrinfo(client, None)[0][4][0]
        self._token = token
        self._pending: list[Channel] = []

    def accept(self, waiter: Waiter, deadline: float) -> tuple[Channel, Signal] | None:
        """The next connection of the client with its first signal; None at the deadline."""
        while time.monotonic() < deadline:
            for source in waiter.until(deadline, [*self._pending, self._socket]):
                if source is self._socket:
                    self._admit()
                    continue
                try:
                    message = source.take()
                except LinkError:
                    self._pending.remove(source)
                    source.close()
                    continue
                if message:
                    self._pending.remove(source)
                    return source, message
        return None

    def _admit(self) -> None:
        try:
            connection, origin = self._socket.accept()
        except OSError:
            return
        if origin[0] != self._client:
            connection.close()
            return
        self._pending.append(Channel(connection, self._token))
        if len(self._pending) > _MAX_STRANGERS:
            self._pending.pop(0).close()
