"""What the side with no authority may ask of the caller, and how the caller names the work that it wants."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from secure_exec_cli.boundary.wire import Part

if TYPE_CHECKING:
    from secure_exec_cli.boundary.tool import ImportCall


class Caller(Protocol):
    """Any exception but an `OpError` means that the request is over, and must reach its end uncaught."""

    guest_bytes: int  # keep it up to date: the caller reads it at each call
    spent: int | None  # something kept that is of no more use. A worker drops it as soon as it has answered

    def call_op(self, call: Sequence[Part]) -> Part: ...

    def note_op(self, call: Sequence[Part], *, can_wait: bool = False) -> None:
        """For an op that has no answer. One that `can_wait` need not cross before the next message does."""

    def call_import(self, call: "ImportCall") -> int:
        """A tool's. Gives WASI's error number."""

    def print(self, fd: int, data: str | bytes) -> None:
        """Output that can wait, and so is delivered even if the run has been stopped meanwhile."""

    def check_in(self) -> None:
        """After an interrupt."""

    def check_progress(self) -> None:
        """Between the steps of long work. It is cheap."""

    def check_room(self, size: int, what: str) -> None:
        """As `Budget` has it, like the next two."""

    def hold(self, size: int, what: str) -> None: ...

    def release(self, size: int) -> None: ...

    def ask_esbuild(self, request: bytes) -> bytes:
        """Both are an encoded value of its protocol."""

    def offload(self, *arguments: object) -> object:
        """Have `compute.offload:perform` called in a process of its own, which a limit can kill."""


def find_request(name: str) -> Callable[..., Sequence[object]]:
    """A request is a function of a `Caller` and plain values, named as `module:function`.

    By naming one, the caller's side never imports the other, and wasmtime is loaded only where it runs.
    """
    if name not in _requests:
        module, _, function = name.partition(":")
        _requests[name] = getattr(__import__(f"secure_exec_cli.{module}", fromlist=[function]), function)
    return _requests[name]


_requests: dict[str, Callable[..., Sequence[object]]] = {}
