"""A function that is a command: JSON on its stdin, JSON on its stdout."""

import math
import selectors
import time

from secure_exec_cli.gates.functions.call import Call
from secure_exec_cli.gates.functions.interface import Signature
from secure_exec_cli.gates.functions.programs.host_program import (
    CHUNK_BYTES,
    HostProgram,
    ProgramError,
    too_slow,
)
from secure_exec_cli.policy.commands import CommandFunction
from secure_exec_cli.system.strict_json import read_json

# Something that the program started may hold its pipes open, so its exit has to be looked for.
_EXIT_POLL_S = 0.05


class CommandCall:
    def __init__(self, entry: CommandFunction) -> None:
        self.rule = entry.key
        self.signature = Signature(entry.description, {}, {})
        self._command = entry.command

    def read_input(self, input_json: str) -> bytes:
        return f"{input_json}\n".encode(errors="backslashreplace")

    def start(self, call: Call, arguments: bytes) -> None:
        call.answer_from_thread(lambda: self._perform(call, arguments))

    def _perform(self, call: Call, request: bytes) -> object:
        try:
            child = HostProgram(self._command, call.run.policy.secrets)
            try:
                call.on_abandon(child.kill)
                reply = self._exchange(call, child, memoryview(request))
            finally:
                child.close()
            return _read_reply(child, reply)
        except ProgramError as error:
            error.reject(call, "its command")
            return None

    def _exchange(self, call: Call, child: HostProgram, unsent: memoryview) -> bytearray:
        """All that `child` prints until it exits."""
        reply, budget, timeout_s = bytearray(), call.run.budget, self._command.timeout_s
        deadline = time.monotonic() + (timeout_s or math.inf)
        with selectors.DefaultSelector() as selector:
            selector.register(child.stdin, selectors.EVENT_WRITE)
            selector.register(child.stdout, selectors.EVENT_READ)
            selector.register(child.stderr, selectors.EVENT_READ)
            while True:
                if not selector.get_map():
                    child.wait(_EXIT_POLL_S)
                has_exited = child.status is not None
                patience_s = _EXIT_POLL_S if selector.get_map() and not has_exited else 0
                ready = [key.fileobj for key, _ in selector.select(patience_s)]
                if has_exited and child.stdout not in ready:
                    return reply
                if timeout_s and time.monotonic() > deadline:
                    raise child.failure(too_slow(timeout_s))
                if child.stdin in ready and not (unsent := _write_some(child, unsent)):
                    selector.unregister(child.stdin)
                    child.stdin.close()
                if child.stderr in ready and not child.read_stderr():
                    selector.unregister(child.stderr)
                if child.stdout in ready:
                    if (chunk := child.stdout.read(CHUNK_BYTES)) == b"":
                        selector.unregister(child.stdout)
                    reply += chunk or b""
                    if len(reply) > budget.remaining("payload"):
                        budget.exceed("payload", f" with the result of {call.name}")


def _write_some(child: HostProgram, unsent: memoryview) -> memoryview:
    try:
        return unsent[child.stdin.write(unsent[:CHUNK_BYTES]) or 0 :]
    except BrokenPipeError:  # it has no use for its input
        return unsent[:0]


def _read_reply(child: HostProgram, reply: bytearray) -> object:
    if child.status != 0:
        raise child.failure(child.describe_exit())
    try:
        return read_json(reply.decode("utf-8-sig")) if reply.strip() else None
    except ValueError:
        raise child.failure("did not print one JSON value") from None
