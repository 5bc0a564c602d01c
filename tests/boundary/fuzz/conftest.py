"""Seeded fuzzing. FUZZ_SECONDS makes each test go on for that long, from FUZZ_SEED or a random seed."""

import itertools
import os
import random
import time

import pytest
from boundary.fuzz.world import World


@pytest.fixture
def rounds():
    """`rounds(n)` gives a generator of chance for each round. A failure shows the seed that replays it."""
    seconds = float(os.environ.get("FUZZ_SECONDS", 0))
    first = int(os.environ.get("FUZZ_SEED", random.randrange(10**9) if seconds else 0))
    seeds = []

    def generate(count):
        deadline = time.monotonic() + seconds
        for done in itertools.count():
            if done >= count and time.monotonic() >= deadline:
                return
            seeds[:] = [first + done]
            yield random.Random(first + done)

    yield generate
    for last in seeds:
        print(f"{last - first + 1} rounds. Replay the last with FUZZ_SEED={last}")


@pytest.fixture
def world(tmp_path, fence, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return World(tmp_path, fence, monkeypatch)
