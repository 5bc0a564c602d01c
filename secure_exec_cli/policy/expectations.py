"""What a policy's `[[tests]]` expect of it. They grant nothing, and no run reads them."""

from typing import Literal, NamedTuple

# A test may also name any method that a rule does. Another is taken for a slip.
USUAL_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
KNOWN_METHODS = (
    *USUAL_METHODS,
    *("QUERY", "SEARCH", "PURGE", "REPORT", "LINK", "UNLINK"),
    *("PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK"),
)

Expected = Literal["allow", "deny"]


class Probe(NamedTuple):
    """One thing that a snippet might try, in normal form."""

    action: str  # an HTTP method in capitals, or read, write, call, env or run
    target: str
    secret: str | None = None  # that a request carries in a header

    @property
    def is_request(self) -> bool:
        return self.action == self.action.upper()

    @property
    def text(self) -> str:
        return f"{self.action} {self.target}" + (f" with {self.secret}" if self.secret else "")


class Expectation(NamedTuple):
    expected: Expected
    probe: Probe
    origin: str  # the file that holds it
