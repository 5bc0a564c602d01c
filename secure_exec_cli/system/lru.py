"""A small cache that forgets what was used longest ago."""

import os
import threading
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Safe across threads. It starts empty after a fork, which may have caught another thread inside it."""

    def __init__(self, *, max_entries: int, max_size: int) -> None:
        self._max_entries = max_entries
        self._max_size = max_size
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def get(self, key: K) -> V | None:
        with self._lock:
            entry = self._entries.pop(key, None)
            if entry is None:
                return None
            self._entries[key] = entry
            return entry[0]

    def put(self, key: K, value: V, size: int) -> None:
        with self._lock:
            if size > self._max_size or key in self._entries:
                return
            self._entries[key] = (value, size)
            self._size += size
            while self._size > self._max_size or len(self._entries) > self._max_entries:
                self._size -= self._entries.pop(next(iter(self._entries)))[1]

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[K, tuple[V, int]] = {}
        self._size = 0
