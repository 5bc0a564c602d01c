"""The life of one request on the host: its steps, the reading of its body, and letting go."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.net.connection import Connection
from secure_exec_cli.gates.net.holding import Holding
from secure_exec_cli.gates.net.pool import ConnectionPool
from secure_exec_cli.gates.net.redaction import Redactor
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.tasks import Task

T = TypeVar("T")


class Transfer(ABC):
    """The guest's thread starts each step and may abort it. One worker at a time does the waiting."""

    def __init__(self, run: RunContext, pool: ConnectionPool) -> None:
        self._run = run
        self._pool = pool
        self._connection: Connection | None = None
        self._redactor: Redactor | None = None
        self._origin = ""
        self._has_ended = False
        self._received_bytes = 0
        self._holding = Holding(run.budget)
        self._ticket = 0  # of the last step
        self._is_released = False
        self._is_working = False
        self._is_aborted = False
        self._lock = threading.RLock()

    @property
    def is_over(self) -> bool:
        """Whether it has let go of its connection, and the guest has taken its last answer."""
        return self._is_released and not self._run.tasks.is_open(self._ticket)

    @property
    def unsent_bytes(self) -> int:
        return self._holding.size_of("body")

    def read(self) -> Task[bytes]:
        return self._start(self._read_chunk)

    def abort(self) -> None:
        with self._lock:
            self._is_aborted = True
            if not self._is_working:
                self._release()
            elif self._connection:
                self._connection.interrupt()  # its worker will close it

    @abstractmethod
    def log_allowed(self) -> None:
        """Give the request its entry in the access list, if it has none yet."""

    def _read_chunk(self) -> bytes:
        chunk = b""
        while not chunk and not self._has_ended:
            chunk = self._receive()
            self._has_ended = not chunk
            if self._redactor:
                chunk = self._redactor.feed(chunk, is_last=self._has_ended)
                self._holding.resize("redactor", self._redactor.held_bytes)
        self._holding.resize("answer", len(chunk))
        if not chunk:
            self._release()
        return chunk

    def _receive(self) -> bytes:
        chunk = self._read_piece()
        self._check_alive()  # an interrupted socket looks like the end of the body
        self._received_bytes += len(chunk)
        limit = self._run.budget.limits.response
        if limit is not None and self._received_bytes > limit:
            self._run.budget.exceed("response", f" reading from {self._origin}")
        return chunk

    def _read_piece(self) -> bytes:
        assert self._connection is not None
        return self._connection.read()

    def _start(self, step: Callable[[], T]) -> Task[T]:
        with self._lock:
            if self._is_released:
                raise OpError("EBADF", "That request is not open")
            if self._is_working or self._run.tasks.is_open(self._ticket):
                raise OpError("EBUSY", "That request is already being waited for")
            self._holding.resize("answer", 0)
            task = self._run.tasks.start(lambda: self._perform(step))
            self._is_working, self._ticket = True, task.ticket
            return task

    def _perform(self, step: Callable[[], T]) -> T:
        try:
            return step()
        except Exception:
            self._release()
            self.log_allowed()
            self._check_alive()
            raise
        finally:
            with self._lock:
                self._is_working = False
                if self._is_aborted:
                    self._release()

    def _check_alive(self) -> None:
        self._run.budget.check()
        with self._lock:
            if self._is_aborted:
                raise OpError("ABORT_ERR", "The request was aborted")

    def _release(self) -> None:
        with self._lock:
            self._drop_connection()
            self._redactor = None
            self._is_released = True
            self._holding.release(but=None if self.is_over else "answer")

    def _drop_connection(self) -> None:
        with self._lock:
            connection, self._connection = self._connection, None
        if connection:
            self._pool.give(connection)
