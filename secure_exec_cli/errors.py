"""Every exception of the package.

SecureExecError          the caller's own mistake; the only kind that the public API raises
├── UsageError           a bad argument, or a file that cannot be read
├── PolicyError          a policy that cannot be loaded
├── PackageError         a package that cannot be fetched
└── Starved              the caller's limits on processes leave a batch no worker
FunctionError            raised by a host function, to show the snippet a message
RunStopped               ends a run, and becomes its result; a snippet cannot catch it
OpError                  crosses into the VM as an ordinary error that a snippet may catch
├── AccessDenied
├── Unsupported
└── SourceSyntaxError
Trap                     a guest crashed
└── StackExhausted
BadCall                  a guest or a worker broke the protocol, which only a compromised one can do
WorkerLost               a worker died or was killed, with all that it was doing
└── WorkerWasGone        and had not yet read the request
"""


class SecureExecError(Exception):
    """The caller made a mistake, and nothing ran."""


class UsageError(SecureExecError, ValueError):
    """An argument is wrong, or a file that it names cannot be read."""


class PolicyError(SecureExecError, ValueError):
    """A policy cannot be loaded. The message names the file, the key and the cure."""


class PackageError(SecureExecError):
    """A package that the policy names cannot be fetched. The message says which, and why."""


class Starved(SecureExecError):
    """The system gives a batch too few threads or processes to run even one job."""


class FunctionError(Exception):
    """Raise it in a host function to reject the snippet's promise with this message."""


class RunStopped(Exception):
    """The host ended the run. `code` is one of `result.STOP_OUTCOMES`."""

    def __init__(self, code: str, message: str, *, exit_code: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.exit_code = exit_code


class OpError(Exception):
    """An op failed in a way that the snippet may know about.

    The guest throws an instance of the global class `name`, with `code` and `details` as properties.
    """

    def __init__(self, code: str, message: str, *, name: str = "Error", **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.name = name
        self.details = details


class AccessDenied(OpError):
    """The policy refused. The message names the target and the policy line that would allow it."""

    def __init__(self, message: str, *, name: str = "Error") -> None:
        super().__init__("ERR_ACCESS_DENIED", message, name=name)


class Unsupported(OpError):
    """The snippet used something that the product lacks."""

    def __init__(self, feature: str) -> None:
        super().__init__("ERR_UNSUPPORTED", f"{feature} is not supported by secure-exec")


class SourceSyntaxError(OpError):
    """Source text does not parse. The position is 1-based, with columns in UTF-16 units."""

    def __init__(self, message: str, source: str, file: str, line: int, column: int) -> None:
        super().__init__("ERR_SYNTAX", message, name="SyntaxError", file=file, line=line, column=column)
        self.source = source
        self.file = file
        self.line = line
        self.column = column


class Trap(Exception):
    """A guest crashed."""


class StackExhausted(Trap):
    """A guest ran out of native stack."""


class BadCall(Exception):
    """A guest or a worker broke the protocol, which no snippet can do unless it has taken one over."""


class WorkerLost(Exception):
    """`why` completes a sentence about the worker."""

    def __init__(self, why: str) -> None:
        super().__init__(f"The sandbox's worker process {why}")
        self.why = why


class WorkerWasGone(WorkerLost):
    """It never read the request, so another may be given it."""
