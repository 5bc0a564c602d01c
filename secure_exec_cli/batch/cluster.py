"""A Dask cluster as an executor, for `batch --cluster`."""

import contextlib
import functools
import logging
import pickle
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from typing import Any, NamedTuple

from secure_exec_cli.errors import UsageError
from secure_exec_cli.system.threads import start_thread
from secure_exec_cli.system.version import installed_version
from secure_exec_cli.system.waiting import SLOW_TICK_S

_CONNECT_TIMEOUT_S = 4
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>[0-9]{1,5})", re.ASCII)
_INSTALL = "pip install 'distributed>=2026.11'"


@contextlib.contextmanager
def connect(address: str) -> Iterator[Executor]:
    """An executor for the scheduler at `address`. While that has no worker, a line on stderr says so.

    Tasks are sent even then, since an adaptive cluster starts workers only for tasks that wait.
    A fault of the cluster is a `UsageError`, raised here, by `submit` or by a future.
    """
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match["port"]) < 65536:
        raise UsageError(f"--cluster takes a scheduler's address, like tcp://10.0.0.5:8786, not {address!r}")
    with _quiet_dask(), contextlib.closing(_Cluster(address)) as cluster:
        cluster.check_workers()
        yield cluster


class _Cluster(Executor):
    """Dask's own executor, which on its own would cancel or hang where this one says what went wrong."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client = _open_client(address)
        self._dask = self._client.get_executor(pure=False)  # equal jobs are still two runs
        self._lock = threading.Lock()
        self._pending: set[Future[Any]] = set()
        self._ended = threading.Event()
        self._max_workers = 1  # as the standard executors name it; it follows the cluster's size
        start_thread(self._watch)

    def check_workers(self) -> None:
        try:
            self._max_workers = sum(self._client.nthreads().values()) or 1
            answers = self._client.run(pickle.loads, _task(int), on_error="return")
        except OSError:
            raise self._lost() from None
        for worker, answer in answers.items():
            # A worker that has just died is the scheduler's business.
            if isinstance(answer, BaseException) and not isinstance(answer, OSError):
                raise _unfit(f"The worker at {worker}", answer)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        task = _task(functools.partial(function, *args, **kwargs))
        future: Future[Any] = Future()
        with self._lock:
            if self._ended.is_set() or self._client.status != "running":
                raise self._lost()
            self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        self._dask.submit(pickle.loads, task).add_done_callback(functools.partial(self._settle, future))
        return future

    def close(self) -> None:
        """The scheduler drops the tasks of a client that has left."""
        self._end()
        with contextlib.suppress(OSError):
            self._client.close(timeout=_CONNECT_TIMEOUT_S)

    def _settle(self, future: Future[Any], remote: Future[bytes]) -> None:
        from distributed import KilledWorker

        if remote.cancelled():
            self._end()
            return
        try:
            if isinstance(fault := remote.exception(), KilledWorker):
                raise RuntimeError("every worker that took this job died")
            if fault is not None:
                raise _unfit("A worker", fault)
            value, error = pickle.loads(remote.result())
        except Exception as failure:
            value, error = None, failure
        with contextlib.suppress(InvalidStateError):  # cancelled, or failed by `_end`
            if error is None:
                future.set_result(value)
            else:
                future.set_exception(error)

    def _watch(self) -> None:
        was_empty = False
        try:
            while not self._ended.is_set() and self._client.status == "running":
                threads = sum(self._client.nthreads().values())
                if threads:
                    self._max_workers = threads
                elif not was_empty:
                    print(f"secure-exec: waiting for a worker to join {self._address}", file=sys.stderr)
                was_empty = not threads
                self._ended.wait(SLOW_TICK_S)
        except Exception:  # Dask has many ways to say that the connection is gone
            pass
        finally:
            self._end()

    def _end(self) -> None:
        with self._lock:
            self._ended.set()
            abandoned = list(self._pending)
        for future in abandoned:
            with contextlib.suppress(InvalidStateError):
                future.set_exception(self._lost())

    def _lost(self) -> UsageError:
        return UsageError(f"Lost the scheduler at {self._address}")


def _open_client(address: str) -> Any:
    import asyncio  # slow, like Dask, and a batch with no cluster needs neither

    try:
        import distributed
    except ImportError:
        raise UsageError(f"--cluster needs Dask: {_INSTALL}") from None
    dask: Any = distributed  # much of it has no annotations
    try:
        # A client would wait for ever on a server that accepts it and says nothing.
        role = asyncio.run(asyncio.wait_for(_ask_role(dask, address), _CONNECT_TIMEOUT_S + 0.5))
        if role != "Scheduler":
            raise ValueError(f"that is a {role}")
        return dask.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False, name="secure-exec")
    except Exception as error:  # whatever listens there may answer anything
        reason = str(error.__cause__ or error).rpartition(">: ")[2] or "no answer"
        raise UsageError(f"Cannot reach a Dask scheduler at {address}: {reason}") from None


async def _ask_role(dask: Any, address: str) -> object:
    security = dask.Security().get_connection_args("client")
    async with dask.rpc(address, timeout=_CONNECT_TIMEOUT_S, connection_args=security) as server:
        return (await server.identity())["type"]


@contextlib.contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask, Tornado and asyncio log tracebacks for faults that are reported here in a line."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"(dask|distributed|tornado|asyncio)\b")
            yield
    finally:
        logging.disable(before)


class _Call(NamedTuple):
    """Unpickling this makes the call.

    So a task is `pickle.loads` of plain bytes: Dask does not search its arguments for keys, the scheduler
    needs no secure-exec, and a worker that lacks it fails the task rather than its connection.
    """

    version: str
    pickled: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_on_worker, tuple(self)


def _task(function: Callable[[], object]) -> bytes:
    return pickle.dumps(_Call(installed_version(), pickle.dumps(function)))


def _run_on_worker(client_version: str, pickled: bytes) -> bytes:
    """Other versions call this by name. Checking each task covers the workers that join late."""
    if client_version != installed_version():
        raise RuntimeError(f"it has version {installed_version()}")
    try:
        return pickle.dumps((pickle.loads(pickled)(), None))
    except Exception as error:
        return pickle.dumps((None, error))


def _unfit(worker: str, error: BaseException) -> UsageError:
    is_missing = isinstance(error, ModuleNotFoundError) and "'secure_exec_cli'" in str(error)
    reason = "it is not installed there" if is_missing else error
    return UsageError(
        f"{worker} cannot run secure-exec {installed_version()}: {reason}. Install that version on it"
    )
