"""Takes over a real worker, and sends tricks among its honest messages. It touches only its own sockets."""

import _socket
import marshal
import math
import os
import random
import struct
import time
from contextlib import suppress

from boundary.fuzz.values import FRACTIONS, HUGE, ODD_TEXT, any_json, damage, number

from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.line import (
    HEADER,
    OP,
    OP_NOTE,
    RAISED,
    RETURNED,
    SERVICE,
    SERVICE_NOTE,
    LineEnd,
)
from secure_exec_cli.worker import loading
from secure_exec_cli.worker.server import RemoteCaller

LOUD = "\x1b[2J\r\n::error::\ud800##[\u202e"
_MEBIBYTE = bytes(1 << 20)
TRICKS = {}


def take_over(plan_path):
    """Before the worker's `main`."""
    with open(plan_path, "rb") as file:
        trick, seed, calls, is_certain = marshal.load(file)
    chance = random.Random(seed)

    def send(line, kind, parts, cpu_ns=0, guest_bytes=0):
        turn = Turn(line, chance, calls, kind, list(parts))
        if is_certain or chance.random() < (0.5 if turn.is_last else 0.2):
            TRICKS[trick](turn)
        LineEnd.send(line, turn.kind, turn.parts, 0, guest_bytes)  # it never owns up to CPU time

    RemoteCaller.send = send
    if trick == "descriptors":  # which seccomp would not let it send
        loading.confine_for = lambda *_, **__: ["seccomp"]


class Turn:
    """The honest message that is about to be sent. A trick may change it, or send others first."""

    def __init__(self, line, chance, calls, kind, parts):
        self.line, self.chance, self.calls, self.kind, self.parts = line, chance, calls, kind, parts
        self.is_last = kind in (RETURNED, RAISED)

    def become(self, kind, *values):
        self.kind, self.parts = kind, [*map(_to_part, values)]

    def tell(self, kind, *values):
        LineEnd.send(self.line, kind, [*map(_to_part, values)])

    def ask(self, kind, *values):
        self.tell(kind, *values)
        [(kind, figure, _), *_] = self.line.receive(int)
        return int(figure) if kind == wire.NUMBER and math.isfinite(figure) else None

    def write(self, data):
        while data:
            data = data[self.line._write([data]) :]

    def as_bytes(self):
        slots = [wire.SLOT.pack(kind, len(data), figure) for kind, figure, data in self.parts]
        return b"".join([HEADER.pack(self.kind, len(slots), 0, 0), *slots, *(part[2] for part in self.parts)])


def _to_part(value):
    is_inexact = type(value) is int and abs(value) > wire.LARGEST_EXACT  # only JSON can spell it
    return (wire.JSON, 0, b"%d" % value) if is_inexact else wire.encode(value)


def trick(function):
    TRICKS[function.__name__] = function
    return function


@trick
def random_bytes(turn):
    turn.write(turn.chance.choice([turn.chance.randbytes(200), damage(turn.chance, turn.as_bytes())]))


@trick
def truncated(turn):
    turn.write((whole := turn.as_bytes())[: turn.chance.randrange(len(whole))])
    turn.chance.choice([lambda: os._exit(0), lambda: os.close(turn.line._descriptor), lambda: None])()
    silence(turn)


@trick
def oversized(turn):
    chance = turn.chance
    size, count = chance.choice([(1 << 21, 1), (15 << 20, 1), (15 << 20, 16), (1 << 28, 1), (2**32 - 1, 3)])
    slot = wire.SLOT.pack(chance.choice([wire.TEXT, wire.BYTES, wire.JSON]), size, 0)
    turn.write(HEADER.pack(chance.choice([OP_NOTE, SERVICE_NOTE, RETURNED]), count, 0, 0) + slot * count)
    for _ in range(size * count >> 20):
        turn.write(_MEBIBYTE)


@trick
def wrong_kinds_and_counts(turn):
    chance = turn.chance
    odd = chance.randrange(9), chance.choice(FRACTIONS), chance.choice([b"", b"\xff", b"NaN", b"[" * 9000])
    turn.kind = chance.choice([turn.kind, chance.randrange(10), 255])
    turn.parts = chance.choice(
        [[], turn.parts[1:], [*turn.parts[:-1], odd], [odd] * chance.choice([16, 255])]
    )


@trick
def wild_usage(turn):
    note, amounts = [wire.encode("check_in")], [0, 1 << 31, 2**53 + 1, 2**64 - 1]
    LineEnd.send(turn.line, SERVICE_NOTE, note, *turn.chance.choices(amounts, k=2))


@trick
def changed_values(turn):
    chance = turn.chance
    if turn.parts:
        at = chance.randrange(len(turn.parts))
        kind, figure, data = turn.parts[at]
        changed = (kind, figure, damage(chance, bytes(data))) if data else _to_part(number(chance))
        moved = kind, chance.choice(FRACTIONS), data  # the address of a piece of a tool's memory
        turn.parts[at] = chance.choice([changed, changed, changed, moved, _to_part(any_json(chance))])


@trick
def flood(turn):
    notes = [
        ("check_in",),
        ("print", 1, bytes(16_000)),
        ("print", 2, ""),
        ("hold", 16_000, ""),
        ("release", 0),
    ]
    turn.become(*turn.chance.choice([(OP_NOTE, "stdio.write", 2, "")] + [(SERVICE_NOTE, *n) for n in notes]))
    many = turn.as_bytes() * 100
    while True:
        turn.write(many)


@trick
def silence(turn):
    time.sleep(3600)


@trick
def drip(turn):
    turn.become(SERVICE_NOTE, "print", 1, bytes(10_000))
    for byte in turn.as_bytes():
        turn.write(bytes([byte]))
        time.sleep(0.002)


@trick
def never_reading(turn):
    while True:
        turn.tell(OP, "process.start")


@trick
def descriptors(turn):
    end = _socket.socket(fileno=os.dup(turn.line._descriptor))
    passed = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("50i", *[end.fileno()] * 50))]
    note = Turn(turn.line, turn.chance, (), SERVICE_NOTE, [wire.encode("check_in")])
    end.sendmsg([note.as_bytes()], passed)
    end.close()


@trick
def forged_transpile(turn):
    chance = turn.chance
    if turn.kind != RETURNED or not turn.parts:
        return
    values = wire.decode(turn.parts, int)
    mappings = "".join(chance.choices(["AAAA", "+////////D", "/////////", "g", "C", ",", ";", "!"], k=40))
    offsets = [0, 1, -1, 99, 2**63 - 1, -(2**63)]
    lies = {
        str: ["", chance.choice(ODD_TEXT), f'{{"mappings": "{mappings}", "names": [', "throw Error()"],
        bytes: [b"x", struct.pack("8q", *chance.choices(offsets, k=8))],
        int: HUGE,
    }
    for at in chance.choices(range(len(values)), k=3):
        values[at] = chance.choice(lies.get(type(values[at]), [True, False]))
    turn.become(RETURNED, *chance.choice([values, values, values, [LOUD, number(chance)]]))


@trick
def forged_failure(turn):
    chance = turn.chance
    code = chance.choice(["ERR_ACCESS_DENIED", "ERR_TIME_LIMIT", "ERR_SYNTAX", LOUD])
    name = chance.choice(["Trap", "StackExhausted", "MemoryError", "RunStopped", "SystemExit", "PolicyError"])
    turn.become(RAISED, *chance.choice([("OpError", LOUD, code, LOUD), (name, LOUD), (name, LOUD * 9000)]))


@trick
def forged_denial(turn):
    with suppress(OSError):
        os.write(0, b"wasm process seccomp landlock forged")
    turn.line.postponed = b""  # the honest ending, which would come first and count
    turn.ask(OP, "process.fail", 1, "ERR_ACCESS_DENIED", [{"name": LOUD, "message": LOUD, "frames": []}])


@trick
def wild_services(turn):
    chance = turn.chance
    size, junk = chance.choice(HUGE + FRACTIONS), chance.choice([b"", chance.randbytes(20), b"\x06\xff" * 9])
    name = chance.choice(["hold", "check_room", "release", "ask_esbuild", "print", "offload", "__init__"])
    sized = name in ("hold", "check_room")
    arguments = chance.choice([(size, LOUD) if sized else (size,), (junk,), (LOUD, any_json(chance))])
    turn.ask(SERVICE, name, *arguments)


@trick
def denied_ops(turn):
    """Well-formed, and aimed at the decoys. Some are computing ops, which the caller must not have."""
    start = turn.chance.randrange(len(turn.calls))
    for name, *arguments in turn.calls[start : start + 12]:
        ticket = turn.ask(OP, name, *arguments)
        if name == "net.request" and ticket is not None:
            turn.ask(OP, "loop.wait", 20)
            turn.ask(OP, "loop.collect", ticket)


@trick
def ops_after_the_end(turn):
    turn.ask(OP, *turn.chance.choice([("process.exit", 0), ("process.out_of_memory",)]))
    turn.ask(OP, "fs.write_file", "/data/late", b"", ["write", "create"], 0o644)
    denied_ops(turn)


@trick
def left_on_an_idle_line(turn):
    if turn.is_last:
        turn.write(turn.as_bytes())
        turn.become(*turn.chance.choice([(RETURNED,), (OP_NOTE, *turn.chance.choice(turn.calls)), (99,)]))


def _spin(seconds):
    due = time.thread_time() + seconds
    while time.thread_time() < due:
        pass


@trick
def spinning(turn):
    _spin(math.inf)


@trick
def spinning_while_the_caller_waits(turn):
    turn.tell(OP, "clock.sleep", 3_600_000)
    _spin(math.inf)


@trick
def spinning_in_a_second_request(turn):
    """That is the one which transpiles an import."""
    if turn.kind == SERVICE and turn.parts[0][2] == b"ask_esbuild":
        _spin(math.inf)
