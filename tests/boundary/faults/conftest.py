import json
import resource

import pytest


@pytest.fixture
def limited():
    """Options for `cli` that lower one resource limit of the command alone."""
    return lambda kind, amount: {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


@pytest.fixture
def problem():
    """The one line in which a command that ended with `exit_code` said what went wrong."""

    def read(done, exit_code=125):
        lines = done.stderr.decode().splitlines()
        assert (done.returncode, len(lines)) == (exit_code, 1), done.stderr
        return lines[0]

    return read


@pytest.fixture
def jobs():
    """JSON Lines of TypeScript jobs that should all pass."""

    def write(numbers):
        each = ({"id": n, "code": f"{n} as number", "expect": {"value": n}} for n in numbers)
        return "".join(f"{json.dumps(job)}\n" for job in each).encode()

    return write
