"""A cache that forgets what was used longest ago."""

import math
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Lru(Generic[K, V]):
    """Threads that share one need a lock around it."""

    def __init__(self, *, most_entries: int, most_size: float = math.inf) -> None:
        self.size = 0
        self._most_entries = most_entries
        self._most_size = most_size
        self._entries: dict[K, tuple[V, int]] = {}  # the least recently used comes first

    def get(self, key: K) -> V | None:
        entry = self._entries.pop(key, None)
        if entry is None:
            return None
        self._entries[key] = entry
        return entry[0]

    def put(self, key: K, value: V, size: int = 0) -> None:
        """A value that is larger than the whole cache is not kept."""
        self._forget(key)
        if size <= self._most_size:
            self._entries[key] = value, size
            self.size += size
        while self.size > self._most_size or len(self._entries) > self._most_entries:
            self._forget(next(iter(self._entries)))

    def _forget(self, key: K) -> None:
        self.size -= self._entries.pop(key, (None, 0))[1]
