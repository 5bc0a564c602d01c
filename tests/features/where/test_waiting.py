"""A run that only waits has no position, and a note says what it was waiting for."""

import os
import threading

import pytest
from support.deadlines import run_past_limit

ANSWER = "an answer from a server, a host function or a tool"


def awaited(code, **options):
    result = run_past_limit(code, has_started=lambda result: result.notes, **options)
    assert (result.error.code, result.error.line, result.error.stack) == ("ERR_TIME_LIMIT", None, "")
    (note,) = result.notes
    return note.removeprefix("When time ran out, the snippet was waiting for ").removesuffix(".")


@pytest.mark.parametrize(
    "code", ["setInterval(() => {}, 1e6)", "await new Promise((r) => setTimeout(r, 1e6))"]
)
def test_a_timer(code):
    assert awaited(code) == "a timer"


def test_standard_input():
    reading, writing = os.pipe()
    with open(reading, "rb") as stdin, open(writing, "wb"):
        assert awaited("for await (const a of process.stdin);", stdin=stdin) == "standard input"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("await host.hang()", ANSWER),
        ("setTimeout(() => {}, 1e6); await host.hang()", f"{ANSWER}, or for a timer"),
    ],
)
def test_a_host_function(code, expected):
    is_over = threading.Event()

    def hang() -> None:
        is_over.wait()

    try:
        assert awaited(code, functions={"host": {"hang": hang}}) == expected
    finally:
        is_over.set()


def test_a_run_that_computes_has_no_such_note():
    assert run_past_limit("for (;;);").notes == ()
