"""A private folder of files that are slow to make. Losing it, or having none, only costs time."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable
from typing import TypeVar

from secure_exec_cli.system.replace import replace_file

T = TypeVar("T")

_SEAL_BYTES = 32
_PRIVATE = 0o600


def cache_path() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.join(os.path.expanduser("~"), ".cache")
    return os.path.join(home, "secure-exec")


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


def _entry_path(folder: str, kind: str, key: bytes) -> str:
    return os.path.join(folder, f"{kind}-{hashlib.sha256(key).hexdigest()}")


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
