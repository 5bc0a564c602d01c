"""Waiting in tests. A deadline that falls before its snippet has started tests nothing."""

import time

from secure_exec_cli import Policy, Sandbox

STARTED = "console.log('started');"

# For a command's sitecustomize.py. However busy the machine is, a limit's report then has its position.
PATIENT = """
from secure_exec_cli.gates.basics import thrown
from secure_exec_cli.runtime import conclusion, supervisor

supervisor._GRACE_S = conclusion._READING_CPU_S = thrown._PLACING_CPU_S = 30
"""


def said_started(result):
    return result.stdout.startswith("started\n")


def run_past_limit(code, key="timeout", limits=None, functions=None, has_started=said_started, **options):
    """Evaluate JavaScript under a short time limit, lengthened until the snippet has started within it."""

    def attempt(duration):
        policy = Policy.from_dict({"limits": {key: duration, **(limits or {})}})
        return Sandbox(policy, functions=functions).evaluate(STARTED + code, language="js", **options)

    return lengthen_until_started(attempt, has_started)


def lengthen_until_started(attempt, has_started=said_started):
    """`attempt` takes a time limit, such as "50ms", and gives the result of a run under it."""
    for milliseconds in (50, 200, 1000, 5000, 20_000):
        if has_started(result := attempt(f"{milliseconds}ms")):
            return result
    raise AssertionError(f"The snippet never started: {result.error}")


def until(condition, within_s=60, every_s=0.01):
    """The first true value that `condition` gives."""
    give_up_at = time.monotonic() + within_s
    while not (found := condition()):
        assert time.monotonic() < give_up_at
        time.sleep(every_s)
    return found
