"""The ops behind `node:fs`. A `file` is a path or a descriptor. Walks of whole trees are the guest's job."""

import errno
import functools
import math
import struct
from collections.abc import Callable
from typing import Literal, ParamSpec, TypeVar, cast

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.files.confined import code_of, os_error
from secure_exec_cli.gates.files.file_system import FileSystem
from secure_exec_cli.gates.files.open_files import FileHandle
from secure_exec_cli.gates.files.volume import Flags, Status
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import op

P = ParamSpec("P")
T = TypeVar("T")

_USER = 1000  # the same on every host
_BLOCK_BYTES = 4096
_NANOSECONDS = 10**9
_LATEST_S = 2**43  # about the end of a Date
_STAT_FIELDS = struct.Struct("<7qQ10q")


def _file_op(name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """An op of whose `OSError` only the code crosses. Its text may name a host path."""

    def declare(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def translated(*args: P.args, **kwargs: P.kwargs) -> T:
            try:
                with cast(RunContext, args[0]).lock:
                    return function(*args, **kwargs)
            except OSError as error:
                raise OpError(code_of(error), code_of(error)) from None

        return op(name)(translated)

    return declare


def _forward(name: str, method: Callable[..., object]) -> None:
    """An op that is a method of `FileSystem`, with the same arguments."""

    def function(run: RunContext, *arguments: object) -> object:
        return method(run.get(FileSystem), *arguments)

    function.__annotations__ = {"run": RunContext, **method.__annotations__}
    _file_op(name)(function)


def _forward_to_handle(name: str, method: Callable[..., object]) -> None:
    """An op that is a method of `FileHandle`, with a descriptor before its arguments."""

    def function(files: FileSystem, fd: int, *arguments: object) -> object:
        return method(files.descriptors[fd], *arguments)

    function.__annotations__ = {"fd": int, **method.__annotations__}
    _forward(name, function)


_forward("fs.access", FileSystem.check_access)
_forward("fs.change_folder", FileSystem.change_folder)
_forward("fs.link", FileSystem.link)
_forward("fs.make_folder", FileSystem.make_folder)
_forward("fs.open", FileSystem.open)
_forward("fs.open_draft", FileSystem.open_draft)
_forward("fs.read_link", FileSystem.read_link)
_forward("fs.real_path", FileSystem.real_path)
_forward("fs.remove", FileSystem.remove)
_forward("fs.rename", FileSystem.rename)
_forward("fs.set_mode", FileSystem.set_mode)
_forward("fs.symlink", FileSystem.symlink)
_forward("fs.write_file", FileSystem.write_file)
_forward_to_handle("fs.publish", FileHandle.publish)
_forward_to_handle("fs.read", FileHandle.read)
_forward_to_handle("fs.resize", FileHandle.resize)
_forward_to_handle("fs.write", FileHandle.write)


@_file_op("fs.close")
def close(run: RunContext, fd: int) -> None:
    run.get(FileSystem).descriptors.close(fd)


@_file_op("fs.read_file")
def read_file(run: RunContext, file: str | int, flags: Flags) -> bytes:
    files = run.get(FileSystem)
    if isinstance(file, int):
        return files.descriptors[file].read_rest()
    return files.read_file(file, flags)


@_file_op("fs.copy_file")
def copy_file(run: RunContext, path: str, new_path: str, how: Literal["exclusive", "anew"] | None) -> None:
    run.get(FileSystem).copy_file(path, new_path, [how] if how else [])


@_file_op("fs.stat")
def stat(run: RunContext, file: str | int, follow: bool) -> bytes:
    """Node's 18 fields, as 64-bit integers."""
    files = run.get(FileSystem)
    if isinstance(file, int):
        return _pack(files.descriptors[file].file.status())
    return _pack(files.status(file, follow=follow))


@_file_op("fs.exists")
def exists(run: RunContext, path: str) -> bool:
    return run.get(FileSystem).exists(path)


@_file_op("fs.probe")
def probe(run: RunContext, path: str) -> int | None:
    """The mode of what is at `path`, if anything within reach is."""
    status = run.get(FileSystem).probe(path)
    return status.mode if status else None


@_file_op("fs.entries")
def entries(run: RunContext, path: str) -> list[tuple[str, int]]:
    """Names in order, each with its type as in a mode."""
    return sorted((name, entry.type) for name, entry in run.get(FileSystem).entries(path).items())


@_file_op("fs.set_times")
def set_times(run: RunContext, file: str | int, accessed_s: float, modified_s: float, follow: bool) -> None:
    run.get(FileSystem).set_times(file, _to_ns(accessed_s), _to_ns(modified_s), follow=follow)


@_file_op("fs.set_umask")
def set_umask(run: RunContext, mask: int) -> None:
    run.get(FileSystem).umask = mask


@_file_op("fs.space")
def space(run: RunContext) -> tuple[int, int]:
    """The `files` limit and what is left of it, in bytes."""
    limit = run.budget.limits.files
    return (2**40, 2**40) if limit is None else (limit, int(run.budget.remaining("files")))


def _to_ns(seconds: float) -> int:
    if not math.isfinite(seconds) or abs(seconds) > _LATEST_S:
        raise os_error(errno.EINVAL)
    return round(seconds * 10**6) * 1000  # libuv keeps microseconds


def _pack(status: Status) -> bytes:
    blocks = -(-status.size // _BLOCK_BYTES) * (_BLOCK_BYTES // 512)
    times = (status.accessed_ns, status.modified_ns, status.changed_ns, status.born_ns)
    return _STAT_FIELDS.pack(
        *(status.device, status.mode, status.links, _USER, _USER, 0, _BLOCK_BYTES),
        *(status.inode, status.size, blocks),
        *(part for time_ns in times for part in divmod(time_ns, _NANOSECONDS)),
    )
