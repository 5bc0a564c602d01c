"""What the host holds for one request, as entered in the run's ledger."""

from secure_exec_cli.budget import Budget


class Holding:
    """It has named parts, whose sizes change as the request goes on. One thread uses it at a time."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._sizes: dict[object, int] = {}

    def size_of(self, part: object) -> int:
        return self._sizes.get(part, 0)

    def resize(self, part: object, size: int) -> None:
        """Stops the run if there is no room."""
        growth = size - self.size_of(part)
        if growth > 0:
            self._budget.hold(growth, "its network requests")
        else:
            self._budget.release(-growth)
        self._sizes[part] = size

    def release(self, *, but: object = None) -> None:
        for part in self._sizes.keys() - {but}:
            self._budget.release(self._sizes.pop(part))
