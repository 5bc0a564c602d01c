"""The idle connections of one run. No connection serves two runs."""

import threading
import time

from secure_exec_cli.gates.net.connection import Connection
from secure_exec_cli.policy.urls import Url

_MAX_IDLE = 16
# Under the five seconds after which common servers hang up, since a request is never sent twice.
_LONGEST_IDLE_S = 4.0


class ConnectionPool:
    def __init__(self) -> None:
        self._idle: list[tuple[Connection, float]] = []
        self._is_closed = False
        self._lock = threading.Lock()

    def take(self, url: Url) -> Connection | None:
        """A live connection to the origin of `url`. Its address has yet to be checked for this request."""
        with self._lock:
            for entry in self._idle[::-1]:
                connection, since = entry
                if connection.origin == url.origin:
                    self._idle.remove(entry)
                    if time.monotonic() - since < _LONGEST_IDLE_S and connection.is_quiet():
                        return connection
                    connection.close()
        return None

    def give(self, connection: Connection) -> None:
        """Keep a connection whose response was read to its end; close any other."""
        with self._lock:
            if not connection.finish() or self._is_closed:
                connection.close()
                return
            self._idle.append((connection, time.monotonic()))
            if len(self._idle) > _MAX_IDLE:
                self._idle.pop(0)[0].close()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            while self._idle:
                self._idle.pop()[0].close()
