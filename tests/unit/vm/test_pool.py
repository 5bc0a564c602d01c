import os
import queue
import random

import pytest

from secure_exec_cli import evaluate, vm
from secure_exec_cli.vm import pool

recycles = pytest.mark.skipif(
    not os.access("/proc/self/pagemap", os.R_OK), reason="only Linux says what was written"
)


pytestmark = pytest.mark.isolation("none")  # these watch the pool of this process


@pytest.fixture
def taken(monkeypatch):
    """The instance of each run, once that run has given it back."""
    monkeypatch.setattr(pool, "_spares", {vm.load_image("runtime"): []})
    returned = queue.SimpleQueue()
    monkeypatch.setattr(
        vm, "discard_instance", lambda used: (pool.discard_instance(used), returned.put(used))
    )
    return lambda: returned.get(timeout=60)


@recycles
@pytest.mark.parametrize("seed", range(5))
def test_a_recycled_instance_is_the_snapshot_whatever_the_last_run_wrote(seed, taken):
    image = vm.load_image("runtime")
    new = vm.Instance(image)
    snapshot = bytes(new.memory())
    new.close()
    generator = random.Random(seed)
    for _ in range(4):
        assert evaluate("globalThis.left = 'behind'", language="js").value == "behind"
        used = taken()
        assert vm.take_instance(image, 1 << 32) is used
        memory = used.memory()
        for address in [0, len(memory) - 1, *generator.sample(range(len(memory)), 20)]:
            memory[address] ^= 0xFF
        pool.discard_instance(used)
        assert vm.take_instance(image, 1 << 32) is used
        assert bytes(memory) == snapshot.ljust(len(memory), b"\0")
        used.close()  # having been read whole, it has too many pages to be recycled again


@recycles
def test_the_next_run_gets_the_recycled_instance_and_nothing_of_the_last(taken):
    evaluate("globalThis.left = 1", language="js")
    used = taken()
    assert evaluate("typeof left", language="js").value == "undefined"
    assert taken() is used


def test_an_instance_that_grew_is_not_recycled(taken):
    evaluate("new Uint8Array(1e6).length", language="js")
    used = taken()
    evaluate("1", language="js")
    assert taken() is not used


@recycles
def test_an_instance_with_many_written_pages_is_recycled_for_a_while(taken):
    evaluate("1", language="js")
    used, image = taken(), vm.load_image("runtime")
    uses = 0
    while (instance := vm.take_instance(image, 1 << 32)) is used and uses < 1000:
        used.memory()[: 2 << 20] = bytes(2 << 20)
        pool.discard_instance(used)
        uses += 1
    instance.close()
    assert 10 < uses < 100


def test_nothing_is_recycled_where_the_kernel_does_not_say_what_was_written(taken, monkeypatch):
    monkeypatch.setattr(pool, "_private_pages", lambda address, length: b"")
    evaluate("globalThis.left = 1", language="js")
    used = taken()
    assert evaluate("typeof left", language="js").value == "undefined"
    assert taken() is not used


def test_a_run_that_ends_deep_in_its_stack_leaves_the_next_all_of_it():
    depth = "let n = 0; const down = () => { n++; down() }; try { down() } catch {} n"
    expected = evaluate(depth, language="js").value
    for _ in range(4):
        evaluate("const down = (n) => n ? down(n - 1) : process.exit(); down(500)", language="js")
    assert evaluate(depth, language="js").value == expected
