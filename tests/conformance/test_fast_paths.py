"""An engine built without engine/fast/ is the judge of the one that ships."""

import filecmp
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from conformance import random_programs
from conformance.corpus import CASES, cases_in
from support.isolation import python_path

from builder.build import BUILT, build_plain_copy

ATTEMPTS = 3000
UNHURRIED = ("--timeout", "50s")
# The limits cases race a clock. The rest print the same each time.
FOLDERS = [folder.name for folder in sorted(CASES.iterdir()) if folder.name != "limits"]
ALL_CASES = {case.name: case for folder in FOLDERS for case in cases_in(folder)}


@pytest.fixture(scope="session")
def plain_parent(tmp_path_factory):
    parent = tmp_path_factory.mktemp("plain")
    build_plain_copy(parent)
    return parent


@pytest.fixture
def plain_cli(cli, plain_parent):
    def run(*arguments, input=b""):
        command = [sys.executable, "-m", "secure_exec_cli", *arguments]
        environment = {**cli.env, "PYTHONPATH": python_path(plain_parent)}
        return subprocess.run(
            command, input=input, env=environment, cwd=cli.folder, capture_output=True, timeout=60
        )

    return run


def test_the_plain_copy_runs_another_engine(cli, plain_parent):
    where = "from secure_exec_cli.system.assets import asset_path; print(asset_path('runtime.cwasm'))"
    environment = {**cli.env, "PYTHONPATH": python_path(plain_parent)}
    found = subprocess.check_output([sys.executable, "-c", where], env=environment, cwd=cli.folder, text=True)
    image = Path(found.strip())
    assert image.is_relative_to(plain_parent)
    assert not filecmp.cmp(image, BUILT / "runtime.cwasm", shallow=False)


@pytest.mark.parametrize("name", ALL_CASES)
def test_the_builds_agree_on_a_case(name, cli, plain_cli, request):
    case = ALL_CASES[name]
    arguments = ["run", case.path]
    if name.startswith("packages/"):
        installed = request.getfixturevalue("installed")
        arguments = ["run", installed / case.path.name, "--modules", installed]
    plain = plain_cli(*arguments, *UNHURRIED, input=case.stdin)
    # test_conformance.py holds the shipped build to what Node did, so only another answer needs a second run.
    if (plain.returncode, plain.stdout) != case.recorded():
        shipped = cli(*arguments, input=case.stdin)
        assert (shipped.returncode, shipped.stdout) == (plain.returncode, plain.stdout)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("subject", random_programs.SUBJECTS)
def test_the_builds_agree_on_a_random_program(subject, seed, cli, plain_cli):
    bodies = random_programs.attempts(subject, seed, ATTEMPTS)
    script = cli.write("random.cjs", random_programs.program(bodies, is_strict=seed % 2 == 1))
    shipped, plain = (run("run", script, *UNHURRIED) for run in (cli, plain_cli))
    assert (shipped.returncode, plain.returncode) == (0, 0), (shipped.stderr, plain.stderr)
    for body, got, expected in zip(
        bodies, shipped.stdout.splitlines(), plain.stdout.splitlines(), strict=True
    ):
        assert got == expected, body


# Each line of stdin is the stdin of a run, since a bad record ends one.
EACH_LINE_AS_RECORDS = """
import json, sys
from secure_exec_cli import evaluate
for line in sys.stdin:
    result = evaluate("it", each="json", stdin=json.loads(line), pretty=len(line) % 2)
    print(ascii((result.stdout, result.error and result.error.message)))
"""


def test_the_builds_agree_on_records_and_on_their_faults(cli, plain_parent):
    rng = random.Random(0)
    numbers = ["0", "-0", "1.50", "1e3", "1e999", str(2**53 - 1), str(2**53), str(-(10**19)), "9" * 90]
    strings = [
        '""',
        '"é"',
        '"東😀"',
        r'"a\n\"\\"',
        r'"\u00e9\ud83d"',
        '"0"',
        '"__proto__"',
        '"12345678 abcdefgh"',
    ]

    def value(depth):
        members = range(rng.randrange(4))
        if depth == 3 or rng.random() < 0.5:
            return rng.choice([*numbers, *strings, "true", "null"])
        if rng.random() < 0.5:
            return "[" + ",\r\n".join(value(depth + 1) for _ in members) + "]"
        return "{" + ", ".join(f"{rng.choice(strings)}:{value(depth + 1)}" for _ in members) + "}"

    def with_a_slip(text):
        at = rng.randrange(len(text))
        return text[:at] + rng.choice(["", *'"\\\n,}]é0.']) + text[at + rng.randrange(2) :]

    inputs = "\n".join(json.dumps(with_a_slip("\n".join(value(0) for _ in range(4)))) for _ in range(500))
    shipped, plain = (
        subprocess.check_output(
            [sys.executable, "-c", EACH_LINE_AS_RECORDS], input=inputs, env=env, cwd=cli.folder, text=True
        ).splitlines()
        for env in (cli.env, {**cli.env, "PYTHONPATH": python_path(plain_parent)})
    )
    assert shipped == plain
    assert 100 < sum(line.endswith("None)") for line in shipped) < 400
