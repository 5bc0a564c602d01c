"""A function that is a command: JSON on its stdin, JSON on its stdout."""

import math
import time

from secure_exec_cli.gates.functions.call import Call
from secure_exec_cli.gates.functions.interface import Signature
from secure_exec_cli.gates.functions.programs.host_program import HostProgram, ProgramError, too_slow
from secure_exec_cli.ops.work import check_can_parse
from secure_exec_cli.policy.commands import CommandFunction
from secure_exec_cli.system.strict_json import read_json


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
                self._exchange(call, child, request)
            finally:
                child.close()
            return _read_reply(call, child)
        except ProgramError as error:
            error.reject(call, "its command")
            return None

    def _exchange(self, call: Call, child: HostProgram, request: bytes) -> None:
        budget, timeout_s = call.run.budget, self._command.timeout_s
        deadline = time.monotonic() + (timeout_s or math.inf)
        child.send(request, is_last=True)
        while not child.is_finished:
            if timeout_s and time.monotonic() > deadline:
                raise child.failure(too_slow(timeout_s))
            child.pump()
            if len(child.received) > budget.remaining("payload"):
                budget.exceed("payload", f" with the result of {call.name}")


def _read_reply(call: Call, child: HostProgram) -> object:
    reply = child.received
    if child.status != 0:
        raise child.failure(child.describe_exit())
    try:
        text = reply.decode("utf-8-sig")
        check_can_parse(call.run.budget, text, f"the result of {call.name}")
        return read_json(text) if reply.strip() else None
    except ValueError:
        raise child.failure("did not print one JSON value") from None
