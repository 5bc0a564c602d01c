"""A private folder of files that are slow to make. Losing it, or having none, only costs time."""

import contextlib
import hashlib
import os
import time
from collections.abc import Callable
from typing import TypeVar

from secure_exec_cli.system.assets import cache_home
from secure_exec_cli.system.replace import replace_file

T = TypeVar("T")

_SEAL_BYTES = 32
_PRIVATE = 0o600
_BLOCK_BYTES = 4096  # what a file takes besides its content, roughly
_TRIMS_PER_FILL = 32
_LEAST_AGE_S = 3600  # to mark a file as used takes longer than to read it, so a younger one is left alone


def cache_path() -> str:
    return os.path.join(cache_home(), "secure-exec")


def private_folder() -> str | None:
    """The cache, if it can be had and nobody else can write to it: it holds machine code."""
    folder = cache_path()
    if not os.path.isabs(folder):
        return None
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.stat(folder)
    except OSError:
        return None
    return folder if status.st_uid == os.geteuid() and not status.st_mode & 0o077 else None


def load_cached(
    kind: str, key: bytes, make: Callable[[], bytes], load: Callable[[str], T], damaged: type[Exception]
) -> T:
    """`load` the file for `key`, making it if it is missing or if `load` raises `damaged`."""
    folder = private_folder()
    path = folder and _entry_path(folder, kind, key)
    if path and os.path.exists(path):
        with contextlib.suppress(damaged):
            return load(path)
    content = make()
    if path:
        with contextlib.suppress(OSError):
            replace_file(path, [content], mode=_PRIVATE)
            return load(path)
    import tempfile  # slow, and seldom needed

    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        return load(file.name)


def read_sealed(kind: str, key: bytes) -> bytes | None:
    """What `write_sealed` stored for `key`, if it is still there and not one bit has changed."""
    if folder := private_folder():
        path = _entry_path(folder, kind, key)
        with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
            seal, content = file.read(_SEAL_BYTES), file.readall()
            if seal == _seal(key, content):
                with contextlib.suppress(OSError):
                    os.utime(path)
                return content
    return None


def write_sealed(kind: str, key: bytes, content: bytes, most_bytes: int) -> None:
    """Store `content`, and drop the least recently used files of its kind that pass `most_bytes` in all."""
    if len(content) + _SEAL_BYTES <= most_bytes and (folder := private_folder()):
        with contextlib.suppress(OSError):
            replace_file(_entry_path(folder, kind, key), [_seal(key, content), content], mode=_PRIVATE)
            _trim(folder, kind, most_bytes)


class Shelf:
    """Many small files of one kind, which are kept to about `most_bytes` in all.

    A crash or a bad disk can damage one, so the caller must be able to tell.
    """

    def __init__(self, kind: str, most_bytes: int) -> None:
        self._kind = kind
        self._most_bytes = most_bytes
        self._folder = private_folder() or ""
        self._opened_at = time.time()
        self.is_readable = bool(self._folder)
        self.is_writable = self.is_readable and os.access(self._folder, os.W_OK)

    def read(self, key: bytes, most_bytes: float) -> bytes | None:
        content = None
        with contextlib.suppress(OSError):
            file = os.open(_entry_path(self._folder, self._kind, key), os.O_RDONLY | os.O_NONBLOCK)
            try:
                status = os.fstat(file)
                content = os.read(file, status.st_size) if status.st_size <= most_bytes else None
                if status.st_mtime < self._opened_at - _LEAST_AGE_S:
                    os.utime(file)
            finally:
                os.close(file)
        return content

    def write(self, key: bytes, pieces: list[bytes]) -> None:
        try:
            replace_file(_entry_path(self._folder, self._kind, key), pieces, mode=_PRIVATE, is_durable=False)
        except OSError:
            self.is_writable = False
            return
        # Trimming looks at every file, so it is done now and then, by chance in proportion to the size.
        share = (sum(map(len, pieces)) + _BLOCK_BYTES) / self._most_bytes
        if int.from_bytes(os.urandom(4)) / (1 << 32) < share * _TRIMS_PER_FILL:
            with contextlib.suppress(OSError):
                _trim(self._folder, self._kind, self._most_bytes)


def _entry_path(folder: str, kind: str, key: bytes) -> str:
    return f"{folder}/{kind}-{hashlib.sha256(key).hexdigest()}"


def _seal(key: bytes, content: bytes) -> bytes:
    digest = hashlib.sha256(key)
    digest.update(content)
    return digest.digest()


def _trim(folder: str, kind: str, most_bytes: int) -> None:
    """Drafts that a killed process left are trimmed too."""
    entries = [entry for entry in os.scandir(folder) if entry.name.startswith((f"{kind}-", f".{kind}-"))]
    for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime_ns, reverse=True):
        most_bytes -= entry.stat().st_size
        if most_bytes < 0:
            os.unlink(entry.path)
