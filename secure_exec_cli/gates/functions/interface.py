"""What a function must offer for a snippet to call it, whether it is Python, a command or an MCP tool."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from secure_exec_cli.gates.functions.call import Call
from secure_exec_cli.ops.context import RunContext

ValueSchema = Mapping[str, Any]  # JSON Schema; an empty one allows anything

BYTES_SCHEMA: ValueSchema = {"format": "Uint8Array"}  # JSON Schema has no type for them


class Signature(NamedTuple):
    description: str
    input: ValueSchema
    output: ValueSchema


class HostFunction(Protocol):
    """One is shared by every run of a sandbox, on any thread."""

    @property
    def rule(self) -> str:
        """What granted it, for the access list."""

    @property
    def signature(self) -> Signature: ...

    def read_input(self, input_json: str) -> Any:
        """Check the snippet's object, and give what `start` needs. A dry run does this too: have no effect.

        Raise `OpError` to refuse it.
        """

    def start(self, call: Call, arguments: Any) -> None:
        """Begin the work without blocking. `Call` has the ways to do it, to answer, and to be abandoned."""


class Collection(Protocol):
    """The functions behind one global."""

    @property
    def description(self) -> str: ...

    def functions(self, run: RunContext | None) -> Mapping[str, HostFunction]:
        """Asked once by a run, when its snippet first names the global, and with no run for declarations.

        It may block while the run's budget allows, and raise `OpError`.
        """

    def functions_without_asking(self, run: RunContext) -> Mapping[str, HostFunction]:
        """What is known of them without starting or contacting anything."""

    def close(self) -> None:
        """Stop whatever it has started."""


class OpenFunctions(Mapping[str, HostFunction]):
    """Functions of which a snippet may also call those not listed. Looking one up may raise `OpError`."""


class FixedCollection(NamedTuple):
    """A collection whose functions are known from the start."""

    members: Mapping[str, HostFunction]
    description: str = ""

    def functions(self, run: RunContext | None) -> Mapping[str, HostFunction]:
        return self.members

    def functions_without_asking(self, run: RunContext) -> Mapping[str, HostFunction]:
        return self.members

    def close(self) -> None:
        pass
