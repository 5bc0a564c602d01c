import json

from support.deadlines import run_past_limit

from secure_exec_cli import evaluate

EVERYTHING = """
const order = [];
setTimeout(() => order.push("timeout"), 0);
setImmediate(() => order.push("immediate"));
await new Promise((wake) => setTimeout(wake, 3_600_000));
const end = Date.now() + 20;
let turns = 0;
while (Date.now() < end) turns++;
[Math.random(), new Date().toISOString(), performance.now(), process.hrtime(), turns, order]
"""


def test_a_seed_repeats_a_run_and_another_changes_it():
    first, again, other = (evaluate(EVERYTHING, seed=seed).value for seed in (0, 0, 1))
    assert first == again
    assert first[1] == "2025-01-01T01:00:00.020Z"
    assert other[0] != first[0]
    assert other[1:] == first[1:]


def test_the_numbers_of_a_seed_never_change():
    assert evaluate("Math.floor(Math.random() * 1e6)", seed=42).value == 356997


def test_an_endless_interval_still_meets_the_real_time_limit():
    assert run_past_limit("setInterval(() => {}, 1e6)", seed=1).outcome == "timed_out"


def test_the_flag(cli):
    done = cli("eval", "[Math.random(), Date.now()]", "--seed", "0")
    assert json.loads(done.stdout) == evaluate("[Math.random(), Date.now()]", seed=0).value
