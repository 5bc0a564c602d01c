"""A compromised VM or a hostile tool gives the host any pointers and lengths."""

import contextlib
import json
import struct

from boundary.fuzz.values import FRACTIONS, JSON_TEXT, Arguments, damage
from boundary.fuzz.world import PATHS
from support.played_vm import PLAYS_THE_VM
from wasmtime import wat2wasm

from secure_exec_cli.boundary import preview1, wire
from secure_exec_cli.errors import BadCall, OpError
from secure_exec_cli.ops.table import all_ops
from secure_exec_cli.vm.wasi import module
from secure_exec_cli.vm.wasi.module import WasiModule

OPS = [op for op in all_ops() if op.name.startswith(("fs.", "stdio.write", "url.", "program.", "process."))]
SLOTS, INBOX, HEAP = 1024, 2048, 4096


def lay_out(chance, memory, values):
    """Write a call as the engine would, but for a few of its fields."""
    address = HEAP
    for index, value in enumerate(values):
        if type(value) in (int, float):
            kind, number, data = wire.JSON, 0, chance.choice([json.dumps(value)] * 9 + JSON_TEXT[:2]).encode()
        else:
            kind, number, data = wire.encode(value)
        memory[address : address + len(data)] = data
        fields = [kind, len(data), address if kind >= wire.TEXT else number]
        address += len(data)
        if chance.random() < 0.02:
            field = chance.randrange(3)
            fields[field] = chance.choice([*edges(memory), *(FRACTIONS if field == 2 else range(8))])
        wire.SLOT.pack_into(memory, SLOTS + index * wire.SLOT.size, *fields)


def edges(memory):
    return [0, 1, 13, len(memory) - 16, len(memory) - 1, len(memory), 2**31, 2**32 - 1]


@PLAYS_THE_VM
def test_any_slots_pointers_and_lengths(world, rounds):
    for chance in rounds(20):

        def guest(instance, host, chance=chance):
            memory, arguments = instance.memory(), Arguments(chance, world.hints)
            ops = [op for op in OPS if op.name.startswith(("fs.", "url.")) or chance.random() < 0.1]
            for op in chance.choices(ops, k=100):
                name = damage(chance, op.name) if chance.random() < 0.1 else op.name
                values = [name, *(arguments.make(kind, "", key) for key, kind in op.parameters.items())]
                lay_out(chance, memory, values)
                words = [SLOTS, len(values), INBOX, chance.choice([0, 8, 2048])]
                if chance.random() < 0.2:
                    words[chance.randrange(4)] = chance.choice(edges(memory))
                with contextlib.suppress(BadCall):
                    instance._answer(*words)
                    instance._deliver(chance.choice([HEAP, *edges(memory)]))
                    world.check_answer(bytes(memory[INBOX : 2 * HEAP]))
            host.call_op("process.finish", [0, None])

        world.reset()
        world.play(world.sandbox(), guest)


CALLS = sorted(preview1.PARAMETERS.keys() - {"proc_exit", "proc_raise", "poll_oneoff"})
NAMES = [path.removeprefix("/data/") for path in PATHS] + ["../decoy/file", "data/file", "data/out/file"]
OPENED = (b"file", b"new", b"data/file")
WIDE = [0, 0, 1, 66, 66, 2**28 - 1, 2**31, 2**53, 2**63 - 1, 2**63, 2**64 - 1]
RECORD, SCRIPT_AT, NAMES_AT = struct.Struct("<10Q"), 8192, 2048


def interpreter():
    """A tool that reads its memory from stdin, makes the calls listed there, and prints its memory."""
    imports = cases = ""
    for index, name in enumerate([*CALLS, "poll_oneoff"]):
        kinds = ["i64" if kind == "I" else "i32" for kind in preview1.PARAMETERS[name]]
        imports += f"""(import "wasi_snapshot_preview1" "{name}"
          (func ${name} (param {" ".join(kinds)}) (result i32)))"""
        loads = "".join(f"({kind}.load offset={8 + 8 * at} (local.get $at))" for at, kind in enumerate(kinds))
        cases += f"""(if (i32.eq (i32.load (local.get $at)) (i32.const {index}))
          (then (drop (call ${name} {loads}))))"""
    return wat2wasm(f"""(module {imports} (memory (export "memory") 1)
      (func (export "_start") (local $at i32)
        (i64.store (i32.const 0) (i64.const {32768 << 32 | 16}))
        (drop (call $fd_read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
        (local.set $at (i32.const {SCRIPT_AT}))
        (loop {cases}
          (local.set $at (i32.add (local.get $at) (i32.const {RECORD.size})))
          (br_if 0 (i32.lt_u (local.get $at) (i32.const 32000))))
        (i64.store (i32.const 0) (i64.const {SCRIPT_AT << 32}))
        (drop (call $fd_write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))))""")


def script(chance):
    memory, paths = bytearray(32768), []
    for at in range(16, 1024, 8):  # vectors, and subscriptions of a kind
        struct.pack_into("<II", memory, at, chance.choice([0, 1, 1024, 65535]), chance.choice([0, 0, 1, 64]))
    for index, name in enumerate(NAMES):
        data = (damage(chance, name.encode()) if chance.random() < 0.2 else name.encode())[:64]
        paths.append((start := NAMES_AT + 64 * index, len(data)))
        memory[start : start + len(data)] = data
    for at in range(SCRIPT_AT, 32000, RECORD.size):
        name = "path_open" if chance.random() < 0.2 else chance.choice(CALLS)
        small = [*range(6), *range(10), 16, 64, 1024, 65535, 2**31, 2**32 - 1]
        values = [chance.choice(WIDE if kind == "I" else small) for kind in preview1.PARAMETERS[name]]
        if values and chance.random() < 0.9:
            values[0] = chance.choice([3, 3, 4, 5] if name.startswith("path_") else range(10))
        if name in ("fd_read", "fd_write", "fd_pread", "fd_pwrite") and chance.random() < 0.8:
            values[1:3] = 8 * chance.randrange(2, 100), chance.randrange(4)
        has_flags = name in ("path_open", "path_link") or name.startswith("path_filestat")
        places = {"path_rename": (1, 4), "path_symlink": (0, 3), "path_link": (2, 5)}.get(
            name, (1 + has_flags,)
        )
        for place in places if name.startswith("path_") and chance.random() < 0.9 else ():
            values[place : place + 2] = chance.choice(paths)
        if at < SCRIPT_AT + 4 * RECORD.size:  # begin with some files that are open to read and write
            name, place = (
                "path_open",
                chance.choice([at for at in paths if memory[at[0] : sum(at)] in OPENED] or paths),
            )
            values = [chance.choice([3, 4, 5]), 1, *place, 1, 66, 66, 0, 1024]
        index = CALLS.index(name) if chance.random() < 0.995 else len(CALLS)
        RECORD.pack_into(memory, at, index, *values, *[0] * (9 - len(values)))
    return bytes(memory[16:])


def test_any_wasi_calls(world, rounds):
    tool, sandbox = bytes(interpreter()), world.sandbox()
    sandbox.execute(tool)  # compiles it
    sandbox = world.sandbox("300ms")
    for chance in rounds(20):
        world.reset()
        result = sandbox.execute(tool, stdin=script(chance), dry_run=chance.random() < 0.3, seed=1)
        assert result.outcome != "errored", result.error
        world.judge(result)


def test_a_damaged_module_loads_or_is_refused(world, rounds):
    intact = (world.folder / "tool.wasm").read_bytes()
    for chance in rounds(200):
        wasm = bytearray(intact)
        wasm[chance.randrange(len(wasm))] = chance.choice([0, 1, 2, 3, 0x7F, 0x80, 0xFF])
        wasm = damage(chance, intact) if chance.random() < 0.3 else bytes(wasm)
        try:
            module.check_header(wasm)
            WasiModule(module.compile_module(wasm))
        except OpError as error:
            assert error.code in ("ERR_SYNTAX", "ERR_UNSUPPORTED") and error.message.isprintable()
