"""A compromised VM calls any op with any arguments, and says anything of how it ended."""

import contextlib
import typing

import pytest
from boundary.fuzz.values import Arguments, any_json
from boundary.fuzz.world import check_inert
from support.played_vm import PLAYS_THE_VM

from secure_exec_cli.ops.table import all_ops
from secure_exec_cli.ops.tasks import Task

pytestmark = [PLAYS_THE_VM, pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")]

OPS = all_ops()
ENDINGS = [op for op in OPS if op.returns is typing.NoReturn or op.name in ("process.finish", "session.fail")]
# These may rightly last until the time limit.
WAITS = [op for op in OPS if op.name in ("clock.sleep", "loop.wait", "tool.wait", "crypto.pbkdf2")]
OTHERS = [op for op in OPS if op not in ENDINGS + WAITS]
AREAS = sorted({op.name.partition(".")[0] for op in OTHERS})


class Guest:
    def __init__(self, world, chance, ops):
        self._world, self._chance, self._ops = world, chance, ops
        self._arguments = Arguments(chance, world.hints)

    def __call__(self, instance, host):
        for op in self._ops:
            area = op.name.partition(".")[0]
            arguments = [self._arguments.make(kind, area, name) for name, kind in op.parameters.items()]
            if self._chance.random() < 0.05:
                at = self._chance.randint(0, len(arguments))
                arguments[at : at + 1] = [any_json(self._chance)]
            answer = self._world.call(host, op.name, arguments)
            if typing.get_origin(op.returns) is Task and type(answer) is int and self._chance.random() < 0.8:
                self._world.call(host, "loop.wait", [5])
                answer = self._world.call(host, "loop.collect", [answer])
            self._arguments.remember(area, answer)
        host.call_op("process.finish", [0, None])


def play(world, chance, ops, timeout="5s"):
    """In a real run, a dry run, or two calls of a session and one of its fork."""
    world.reset()
    guest, sandbox = Guest(world, chance, ops), world.sandbox(timeout)
    options = {"dry_run": chance.random() < 0.3, "seed": chance.choice([None, 1])}
    if options["dry_run"] or chance.random() < 0.7:
        results = [world.play(sandbox, guest, **options)]
    else:
        with sandbox.session() as session:
            results = [world.play(session, guest, **options) for _ in range(2)]
            with contextlib.closing(session.fork()) as fork:
                results.append(world.play(fork, guest, **options))
    for result in results:
        assert result.outcome != "errored" or "The guest runtime failed" in result.error.message, result.error


@pytest.mark.parametrize("area", AREAS)
def test_the_ops_of_an_area(world, rounds, capfd, area):
    ops = [op for op in OTHERS if op.name.startswith(f"{area}.")]
    # Many calls of a keypair op start a process.
    for chance in rounds(1 if area == "keypair" else 4):
        play(world, chance, chance.choices(ops, k=max(40, (5 if area == "keypair" else 10) * len(ops))))
        check_inert(capfd)


def test_all_ops_together(world, rounds, capfd):
    for chance in rounds(8):
        play(world, chance, [*chance.choices(OTHERS, k=200), chance.choice(ENDINGS)])
        check_inert(capfd)


def test_waits_end_at_the_time_limit(world, rounds):
    starts = [op for op in OTHERS if op.name in ("tool.start", "stdio.read_later", "clock.date")]
    for chance in rounds(12):
        play(world, chance, chance.choices(WAITS + starts, k=30), timeout="40ms")


def test_endings(world, rounds, capfd):
    describing = [op for op in ENDINGS if len(op.parameters) > 1]
    for chance in rounds(150):
        play(world, chance, [chance.choice(describing), chance.choice(ENDINGS)])
        check_inert(capfd)
