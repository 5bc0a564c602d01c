"""One request to a worker, and all that the worker sends until it ends. Any of that may be hostile."""

import marshal
import time
from collections.abc import Sequence
from typing import Any, Protocol

from secure_exec_cli.boundary import line as kinds
from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.line import describe_failure, failure_from
from secure_exec_cli.boundary.wire import Part
from secure_exec_cli.errors import BadCall, OpError, RunStopped, WorkerLost, WorkerWasGone
from secure_exec_cli.isolation.cpu_meter import CpuMeter
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.isolation.sockets import CallersLine, HungUp
from secure_exec_cli.system.waiting import TICK_S

_LONGEST_TICK_S = 0.05
_STOP = [wire.encode("RunStopped"), wire.encode("")]


class Peer(Protocol):
    patience_s: float  # for a request to end once it has been told to

    def lose(self, why: str = "") -> WorkerLost: ...

    def measure(self) -> None: ...


class WorkerExchange:
    def __init__(self, worker: Peer, line: CallersLine, services: Services, meter: CpuMeter) -> None:
        self.is_over = False  # in good order, so that the line can serve again
        self._worker, self._line, self._services, self._meter = worker, line, services, meter
        self._ending: BaseException | None = None  # after which the worker is given nothing more
        self._is_heard = self._is_answering = False
        self._patience_s = worker.patience_s  # what is left of it

    def complete(self, request: str, arguments: tuple[Any, ...]) -> Sequence[Any]:
        line = self._line
        line.on_tick, line.tick_s = self._tick, min(max(self._worker.patience_s, TICK_S), _LONGEST_TICK_S)
        line.tick_at = time.monotonic() + line.tick_s
        try:
            # The worker trusts the caller, and so may unmarshal. Nothing comes back that way.
            line.send(kinds.REQUEST, [wire.encode(marshal.dumps((request, arguments)))])
            while not self.is_over:
                parts = self._serve_next()
            return self._conclude(parts)
        except HungUp as hang_up:
            lost = self._worker.lose()
            is_unread = not (hang_up.has_read_all or self._is_heard)
            raise self._ending or (WorkerWasGone(lost.why) if is_unread else lost) from None
        except BadCall as fault:
            if fault is self._ending:  # a VM's fault, which its worker only passed on
                raise
            raise self._worker.lose(f"broke the protocol, and was killed: {fault}") from None
        finally:
            del line.on_tick
            self._ending = None  # its traceback holds this exchange

    def abandon(self) -> None:
        """From any thread, when the worker has died. A run that waits in an op is not reading its line."""
        if self._is_answering:
            self._services.budget.stop(RunStopped("ERR_INTERNAL", str(self._worker.lose())))

    def _serve_next(self) -> list[Part]:
        line, services = self._line, self._services
        try:
            parts = line.receive(self._check_room)
        except _NoRoom:
            parts = []
        self._is_heard = True
        services.guest_bytes = max(services.guest_bytes, line.heard.guest_bytes)
        if reported_s := line.heard.cpu_ns / 1e9:
            services.worker_cpu_s += reported_s
            self._meter.count(reported_s=reported_s)
        if line.heard.kind in (kinds.RETURNED, kinds.RAISED):
            self.is_over = True
        elif line.heard.kind in (kinds.OP_NOTE, kinds.SERVICE_NOTE):
            self._answer(parts)
        elif line.heard.kind in (kinds.OP, kinds.SERVICE, kinds.IMPORT):
            self._is_answering = True
            answer = self._answer(parts)
            self._is_answering = False
            line.send(*answer)
        else:
            raise BadCall("a message is of no known kind")
        return parts

    def _answer(self, parts: list[Part]) -> tuple[int, list[Part]]:
        kind, services = self._line.heard.kind, self._services
        if self._ending is None:
            try:
                if kind == kinds.OP:
                    return kinds.RETURNED, [services.call_op(parts)]
                if kind == kinds.OP_NOTE:
                    services.note_op(parts)
                    return kinds.RETURNED, []
                if kind == kinds.IMPORT:
                    return kinds.RETURNED, services.serve_import(parts, self._line)
                answer = services.serve(wire.decode(parts, services.check_message))
                return kinds.RETURNED, [wire.encode(answer)]
            except OpError as error:
                if kind == kinds.SERVICE:
                    return kinds.RAISED, [*map(wire.encode, describe_failure(error))]
                self._ending = BadCall(error.message)
            except BaseException as error:
                if kind == kinds.IMPORT and isinstance(error, BadCall | HungUp):
                    raise  # the line may be in the middle of a message
                self._ending = error
        return kinds.RAISED, _STOP

    def _conclude(self, parts: list[Part]) -> Sequence[Any]:
        if self._ending:
            raise self._ending
        try:
            values = wire.decode(parts, self._services.check_message)
        except OpError:
            raise BadCall("its answer is malformed") from None
        if self._line.heard.kind == kinds.RAISED:
            raise failure_from(values)
        return values

    def _check_room(self, size: int) -> None:
        if self._ending is None:
            try:
                return self._services.check_message(size)
            except Exception as error:
                self._ending = error
        raise _NoRoom

    def _tick(self) -> None:
        self._worker.measure()
        if reason := self._ending or self._services.poll():
            if self._patience_s <= 0:
                self._worker.lose("was killed, since one of its runs did not stop when it was told to")
                raise reason
            self._patience_s -= self._line.tick_s  # not by the clock, since we too may have been held up


class _NoRoom(Exception):
    pass
