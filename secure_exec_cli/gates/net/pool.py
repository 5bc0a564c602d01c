"""The idle connections of one run. No connection serves two runs."""

import threading
import time

from secure_exec_cli.gates.net.connection import Connection
from secure_exec_cli.policy.urls import Url

_MAX_IDLE = 16


class ConnectionPool:
    def __init__(self) -> None:
        self._idle: list[tuple[Connection, float]] = []
        self._is_closed = False
        self._lock = threading.Lock()

    def take(self, url: Url) -> Connection | None:
        """A live connection to the origin of `url`. Its address has yet to be checked for this request."""
        with self._lock:
            for entry in self._idle[::-1]:
                connection, usable_until = entry
                if connection.origin == url.origin:
                    self._idle.remove(entry)
                    if time.monotonic() < usable_until and connection.is_quiet():
                        return connection
                    connection.close()
        return None

    def give(self, connection: Connection) -> None:
        """Keep a connection whose response was read to its end; close any other."""
        with self._lock:
            if (idle_s := connection.finish()) <= 0 or self._is_closed:
                connection.close()
                return
            self._idle.append((connection, time.monotonic() + idle_s))
            if len(self._idle) > _MAX_IDLE:
                self._idle.pop(0)[0].close()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            while self._idle:
                self._idle.pop()[0].close()
