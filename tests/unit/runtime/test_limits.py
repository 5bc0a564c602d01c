import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.deadlines import run_past_limit

from secure_exec_cli import Cancel, Policy, Sandbox, UsageError, evaluate


def limited(**limits):
    return Sandbox(Policy.from_dict({"limits": limits}))


@pytest.mark.parametrize(
    ("limits", "code", "error_code"),
    [
        ({"memory": "8MiB"}, "try { new ArrayBuffer(9 << 20) } catch {}", "ERR_MEMORY_LIMIT"),
        ({"output": "10B"}, "try { console.log('x'.repeat(11)) } catch {}", "ERR_OUTPUT_LIMIT"),
        ({"output": "10B"}, "'x'.repeat(11)", "ERR_OUTPUT_LIMIT"),
        ({"memory": "8MiB"}, "Array(400).fill(Array(400).fill([]))", "ERR_MEMORY_LIMIT"),
        ({"source": "10B"}, "'éééééé'", "ERR_SOURCE_LIMIT"),
    ],
)
def test_limit(limits, code, error_code):
    assert limited(**limits).evaluate(code, language="js").error.code == error_code


@pytest.mark.parametrize(
    ("key", "code", "error_code"),
    [
        ("cpu", "for (;;);", "ERR_CPU_LIMIT"),
        ("timeout", "throw { get message() { for (;;); } }", "ERR_TIME_LIMIT"),
        ("timeout", "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)", "ERR_TIME_LIMIT"),
    ],
)
def test_time_limit(key, code, error_code):
    assert run_past_limit(code, key, {"cpu": "none"} if key == "timeout" else {}).error.code == error_code


def test_waiting_uses_no_cpu():
    limited().evaluate("1", language="js")  # the first run of a process pays for loading the engine
    assert (
        limited(cpu="100ms").evaluate("await new Promise((r) => setTimeout(r, 200, 1))", language="js").value
        == 1
    )


def test_most_of_the_memory_limit_can_be_used():
    code = (
        "const kept = []; for (let i = 0; i < 28; i++) kept.push(new Uint8Array(1.05 * 2 ** 20)); kept.length"
    )
    result = limited(memory="32MiB").evaluate(code, language="js")
    assert result.value == 28
    assert 28 << 20 < result.usage.peak_memory_bytes <= 32 << 20


def test_freed_memory_serves_other_sizes_and_is_zeroed():
    code = """
        let seed = 1, kept = [];
        const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
        for (let turn = 0; turn < 4000; turn++) {
            const slot = random(40), old = kept[slot];
            if (old && (old[0] !== slot + 1 || old.at(-1) !== slot + 1)) throw new Error('overwritten');
            const bytes = new Uint8Array(1 + random(1 << (6 + random(14))));
            if (bytes.includes(slot + 1) || bytes[0] || bytes.at(-1)) throw new Error('not zeroed');
            kept[slot] = bytes.fill(slot + 1);
        }
        'intact'
    """
    assert limited(memory="12MiB").evaluate(code, language="js").value == "intact"


def test_runs_share_nothing():
    sandbox = Sandbox()
    sandbox.evaluate("globalThis.left = Array.prototype.left = 1")
    assert sandbox.evaluate("[typeof left, typeof [].left]").value == ["undefined", "undefined"]
    assert len({sandbox.evaluate("Math.random()").value for _ in range(5)}) == 5


def test_a_timeout_on_one_thread_leaves_the_others_alone():
    patient = Sandbox()
    count = "let n = 0; for (let i = 0; i < 5e5; i++) n++; n + inputs.k"

    def job(k):
        return (
            run_past_limit("for (;;);").outcome if k % 2 else patient.evaluate(count, inputs={"k": k}).value
        )

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(16))) == ["timed_out" if k % 2 else 500_000 + k for k in range(16)]


def test_cancel():
    cancel = Cancel()
    result = evaluate("console.log(); for (;;);", cancel=cancel, on_stdout=lambda _: cancel.cancel())
    assert (result.outcome, result.exit_code) == ("cancelled", 130)
    assert evaluate("console.log(1)", cancel=cancel).stdout == ""


def test_a_stuck_callback_does_not_hold_the_result():
    release = threading.Event()
    result = run_past_limit("", on_stdout=lambda _: release.wait())
    release.set()
    assert result.outcome == "timed_out"


def test_an_exception_from_a_callback_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        evaluate("try { console.log() } catch {}", on_stdout=lambda _: 1 / 0)


@pytest.mark.parametrize(
    "options", [{"language": "py"}, {"args": "abc"}, {"inputs": {"a": len}}, {"inputs": [1]}, {"stdin": 3}]
)
def test_a_bad_argument_raises(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        evaluate("1", **options)
