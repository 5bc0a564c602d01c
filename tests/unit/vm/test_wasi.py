"""Loading and running WASI commands, below the level of WASI itself."""

import queue
import random
import threading
from types import SimpleNamespace

import pytest
from support.isolation import library_backend
from wasmtime import wat2wasm

from secure_exec_cli.boundary.guest_threads import interrupt_all, start_on_guest_thread
from secure_exec_cli.budget import Budget
from secure_exec_cli.errors import OpError, RunStopped, Trap
from secure_exec_cli.gates.tools.wasi import modules
from secure_exec_cli.limits import MIB, Limits
from secure_exec_cli.system import user_cache
from secure_exec_cli.system.lru import Lru
from secure_exec_cli.vm.wasi.instance import WasiInstance
from secure_exec_cli.vm.wasi.module import WasiModule

PAGE = 1 << 16
MEMORY = '(memory (export "memory") 1)'
START = '(func (export "_start"))'
YIELD = '(import "wasi_snapshot_preview1" "sched_yield" (func $yield (result i32)))'
EXIT = '(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))'


class Denied(Exception):
    pass


class Host:
    def __init__(self, on_call=lambda: 0):
        self.calls = []
        self.on_call = on_call
        self.stop = None

    def call_import(self, name, arguments):
        self.calls.append((name, arguments))
        return self.on_call()

    def on_interrupt(self):
        if self.stop:
            raise self.stop

    def check_growth(self, size):
        if size > self.memory_limit():
            raise Denied


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(modules, "_compiled", Lru(most_entries=16))
    return tmp_path / "secure-exec"


@pytest.fixture
def compilations(monkeypatch):
    seen, call = [], modules.compile_tool
    monkeypatch.setattr(modules, "compile_tool", lambda *arguments: seen.append(1) or call(*arguments))
    return seen


def assemble(*fields):
    return bytes(wat2wasm(f"(module {' '.join(fields)})"))


def program(body, *fields, memory=MEMORY):
    return assemble(*fields, memory, f'(func (export "_start") {body})')


def load(wasm, /, **limits):
    return modules.load_module(
        wasm, SimpleNamespace(budget=Budget(Limits(**limits)), backend=library_backend())
    )


def run(wasm, host=None, limit=MIB):
    """The instance's memory when it has ended."""
    instance = WasiInstance(WasiModule(load(wasm).machine_code))
    outcome, host = queue.SimpleQueue(), host or Host()
    host.memory_limit = limit if callable(limit) else lambda: limit

    def job():
        try:
            outcome.put(instance.start(host))
        except BaseException as error:
            outcome.put(error)

    start_on_guest_thread(job)
    error = outcome.get(timeout=60)
    memory = instance.memory.read([(0, instance.memory.size)])
    instance.close()
    if error:
        raise error
    return memory


def test_arguments_are_unsigned_and_the_answer_reaches_the_program():
    seek = '(import "wasi_snapshot_preview1" "fd_seek" (func $seek (param i32 i64 i32 i32) (result i32)))'
    body = "(i32.store (i32.const 0) (call $seek (i32.const -1) (i64.const -2) (i32.const 3) (i32.const 4)))"
    host = Host(lambda: 70)
    memory = run(program(body, seek, '(data (i32.const 4) "hi")'), host)
    assert host.calls == [("fd_seek", [2**32 - 1, 2**64 - 2, 3, 4])]
    assert memory[:6] == b"\x46\0\0\0hi"


def test_an_exception_of_the_host_unwinds_the_program():
    host = Host(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(program("(call $exit (i32.const 3)) (call $exit (i32.const 4))", EXIT), host)
    assert host.calls == [("proc_exit", [3])]


SPIN = "(drop (call $yield)) (loop (br 0))"


@pytest.mark.parametrize("wasm", [program(SPIN, YIELD), program("", YIELD, f"(func $f {SPIN}) (start $f)")])
def test_a_busy_loop_is_interrupted(wasm):
    def interrupt():
        host.stop = TimeoutError()
        interrupt_all()
        return 0

    host = Host(interrupt)
    with pytest.raises(TimeoutError):
        run(wasm, host)


@pytest.mark.parametrize(
    ("wasm", "reason"),
    [
        (program("unreachable"), "unreachable"),
        (program("(drop (i32.div_u (i32.const 1) (i32.const 0)))"), "divide by zero"),
        (program(f"(drop (i32.load (i32.const {PAGE - 3})))"), "out of bounds"),
        (program("(drop (i32.load offset=0x1000000 (i32.const -1)))"), "out of bounds"),
        (program("(drop (i32.load offset=0xffffffff (i32.const -1)))"), "out of bounds"),
        (program("", f'(data (i32.const {PAGE}) "x")'), "out of bounds"),
        (program("(call $f)", "(func $f (call $f))"), "stack exhausted"),
        (program("", "(table 100000000 funcref)"), "table"),
        (program("", "(table 1 funcref)" * 5), "table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_trap_has_a_short_reason(wasm, reason):
    with pytest.raises(Trap, match=reason) as caught:
        run(wasm)
    assert len(str(caught.value)) < 100


def grow(pages):
    return f"(i32.store (i32.const 0) (memory.grow (i32.const {pages})))"


def test_memory_grows_up_to_the_limit():
    memory = run(program(f"{grow(15)} (i32.store8 (i32.const {MIB - 1}) (i32.const 7))"))
    assert (len(memory), memory[0], memory[-1]) == (MIB, 1, 7)


@pytest.mark.parametrize("then", ["", "(call $exit (i32.const 0))", "(loop (br 0))", "unreachable"])
def test_a_refused_growth_ends_the_program_whatever_it_does_next(then):
    host = Host()
    with pytest.raises(Denied):
        run(program(f"{grow(16)} {then}", EXIT), host)
    assert host.calls == []


def test_an_initial_memory_over_the_limit_is_denied():
    with pytest.raises(Denied):
        run(program("", memory='(memory (export "memory") 17)'))


def test_the_modules_own_maximum_is_not_a_denial():
    assert run(program(grow(2), memory='(memory (export "memory") 1 2)'))[:4] == b"\xff" * 4


def test_a_callable_limit_is_asked_at_each_growth():
    limits = [PAGE, 2 * PAGE, 2 * PAGE]
    with pytest.raises(Denied):
        run(program(grow(1) * 2), limit=lambda: limits.pop(0))
    assert limits == []


def test_a_table_cannot_grow_without_bound():
    body = "(i32.store (i32.const 0) (table.grow (ref.null func) (i32.const 100000000)))"
    assert run(program(body, "(table 1 funcref)"))[:4] == b"\xff" * 4


@pytest.mark.parametrize(
    ("wasm", "code", "words"),
    [
        (b"", "ERR_SYNTAX", "empty"),
        (b"console.log(1)", "ERR_SYNTAX", "does not start with"),
        (program("nop")[:-2], "ERR_SYNTAX", "truncated"),
        (program("(i32.const 1)"), "ERR_SYNTAX", "type mismatch"),
        (bytes(wat2wasm("(component)")), "ERR_UNSUPPORTED", "component"),
        (assemble(MEMORY, '(func (export "_initialize"))'), "ERR_UNSUPPORTED", "no _start"),
        (assemble(), "ERR_UNSUPPORTED", "no _start"),
        (assemble(MEMORY, '(func (export "_start") (param i32))'), "ERR_UNSUPPORTED", "takes or returns"),
        (assemble("(memory 1)", START), "ERR_UNSUPPORTED", "no memory"),
        (program("", '(import "env" "system" (func))'), "ERR_UNSUPPORTED", "env::system"),
        (program("", '(import "env" "a\\1b[0m" (func))'), "ERR_UNSUPPORTED", "env::a [0m"),
        (program("", YIELD.replace("i32", "i64")), "ERR_UNSUPPORTED", "sched_yield"),
        (program("", "(memory 1)"), "ERR_UNSUPPORTED", "multiple memories"),
        (assemble('(memory (export "memory") 1 1 shared)', START), "ERR_UNSUPPORTED", "shared"),
        (assemble('(memory (export "memory") i64 1)', START), "ERR_UNSUPPORTED", "memory64"),
        (program("", "(type (array i8))"), "ERR_UNSUPPORTED", "gc"),
        (program("", "(tag)"), "ERR_UNSUPPORTED", "exceptions"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_module_that_cannot_run_is_named(wasm, code, words):
    with pytest.raises(OpError) as caught:
        load(wasm)
    assert caught.value.code == code
    assert words in caught.value.message


def test_a_module_over_the_size_limit_is_not_compiled(compilations):
    with pytest.raises(RunStopped, match=r"limits\.wasm") as caught:
        load(program(""), wasm=10)
    assert (caught.value.code, compilations) == ("ERR_WASM_LIMIT", [])


@pytest.mark.parametrize(("limit", "code"), [("timeout", "ERR_TIME_LIMIT"), ("cpu", "ERR_CPU_LIMIT")])
def test_compiling_is_under_the_runs_clocks(limit, code):
    with pytest.raises(RunStopped) as caught:
        load(program(""), **{limit: 0.001})
    assert caught.value.code == code


def test_compiling_is_under_a_memory_cap(monkeypatch):
    monkeypatch.setattr(modules, "_COMPILER_BASE_BYTES", 24 * MIB)
    with pytest.raises(RunStopped, match="within 24MiB of memory") as caught:
        load(program(grow(0) * 20_000))
    assert caught.value.code == "ERR_WASM_LIMIT"


def test_a_large_module_runs_unoptimized():
    custom_section = b"\0\x80\x80\x80\x04" + bytes(8 * MIB)
    assert len(run(program(grow(1)) + custom_section)) == 2 * PAGE


def test_a_module_is_compiled_once(compilations):
    threads = [threading.Thread(target=load, args=(program(""),)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    first = load(program(""))
    assert load(program("")) is first
    modules._compiled = Lru(most_entries=16)
    assert load(program("")) is not first
    assert len(compilations) == 1


def test_damaged_machine_code_is_compiled_again(cache, compilations):
    wasm, chance = program(grow(1)), random.Random(7)
    load(wasm)
    [entry] = cache.iterdir()
    intact = entry.read_bytes()
    flipped = bytearray(intact)
    flipped[chance.randrange(len(intact))] ^= 1
    for damaged in (b"", intact[:-1], flipped):
        entry.write_bytes(damaged)
        modules._compiled = Lru(most_entries=16)
        assert len(run(wasm)) == 2 * PAGE
    assert len(compilations) == 4


def test_machine_code_that_wasmtime_refuses_is_compiled_again(compilations):
    wasm = program(f"(drop (i32.const {random.getrandbits(31)}))")  # which no backend has loaded
    user_cache.write_sealed("tool", load(wasm).key, b"from another version", MIB)
    modules._compiled = Lru(most_entries=16)
    assert len(run(wasm)) == PAGE
    assert len(compilations) == 2


def test_a_cache_that_others_can_write_is_not_used(cache):
    cache.mkdir()
    cache.chmod(0o777)
    assert len(run(program(""))) == PAGE
    assert list(cache.iterdir()) == []


def test_the_cache_is_bounded(cache):
    for key in range(5):
        user_cache.write_sealed("tool", bytes([key]), bytes(1000), 2500)
    assert len(list(cache.iterdir())) == 2
