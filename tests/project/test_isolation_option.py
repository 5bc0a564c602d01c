"""`pytest --isolation` would be worthless if it quietly did nothing."""

import json
import subprocess
import sys

import pytest

from secure_exec_cli import Sandbox, evaluate

PROGRAM = "from secure_exec_cli import evaluate; print(*evaluate('1').isolation)"


def setting_of(layers):
    return "process" if "process" in layers else "none"


@pytest.mark.parametrize(
    "_",
    [
        pytest.param("as the option says"),
        *(pytest.param(each, marks=pytest.mark.isolation(each)) for each in ("process", "none", None)),
    ],
)
def test_the_setting_reaches_every_run_that_does_not_choose(cli, isolation, _):
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], env=cli.env, text=True)
    assert setting_of(evaluate("1").isolation) == setting_of(printed) == isolation.library
    assert setting_of(json.loads(cli("eval", "--json", "1").stdout)["isolation"]) == isolation.command
    assert Sandbox(isolation="none").evaluate("1").isolation == ("wasm",)
