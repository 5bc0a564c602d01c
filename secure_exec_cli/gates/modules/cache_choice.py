"""Which of a run's modules are worth caching. It is apart from the cache, which is slow to import."""

# In characters. To parse less takes no longer than to open the cache, or to read one entry.
_LEAST_IN_ALL, _LEAST_EACH = 128 << 10, 2 << 10
# An entry takes a millisecond to make, which a first run of few files would notice.
_FEW_FILES, _LEAST_AMONG_FEW = 100, 16 << 10


class CacheChoice:
    def __init__(self) -> None:
        self._files = self._characters = 0

    def admits(self, characters: int) -> bool:
        """Ask once for each module, in the order that they load."""
        self._files += 1
        self._characters += characters
        least = _LEAST_AMONG_FEW if self._files <= _FEW_FILES else _LEAST_EACH
        return characters >= least and self._characters >= _LEAST_IN_ALL
