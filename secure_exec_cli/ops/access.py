"""The one log of what a snippet asked for."""

import threading
from collections.abc import Callable

from secure_exec_cli.result import Access, AccessKind

# Allowed and denied entries are capped apart, so that a flood of the first cannot hide the second.
MAX_ENTRIES = 1000
MAX_TEXT_CHARS = 2048

_Key = tuple[AccessKind, str, str, bool, str | None]


class AccessLog:
    """Counts repeats, and tells `listener` of each new entry. Any thread may use it."""

    def __init__(self, listener: Callable[[Access], object] | None = None) -> None:
        self.truncated = False
        self.denied_kinds: set[AccessKind] = set()  # complete even when the list is not
        self._listener = listener
        self._counts: dict[_Key, int] = {}
        self._sizes = {True: 0, False: 0}
        self._lock = threading.Lock()

    def record(self, kind: AccessKind, action: str, target: str, *, allowed: bool, rule: str | None) -> None:
        key = (kind, action[:MAX_TEXT_CHARS], target[:MAX_TEXT_CHARS], allowed, rule)
        with self._lock:
            if not allowed:
                self.denied_kinds.add(kind)
            if key in self._counts:
                self._counts[key] += 1
                return
            if self._sizes[allowed] >= MAX_ENTRIES:
                self.truncated = True
                return
            self._sizes[allowed] += 1
            self._counts[key] = 1
        if self._listener:
            self._listener(_entry(key, 1))

    def entries(self) -> tuple[Access, ...]:
        with self._lock:
            return tuple(_entry(key, count) for key, count in self._counts.items())


def _entry(key: _Key, count: int) -> Access:
    kind, action, target, allowed, rule = key
    return Access(kind=kind, action=action, target=target, allowed=allowed, rule=rule, count=count)
