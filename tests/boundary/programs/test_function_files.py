"""`--functions FILE.py`, through the real command."""

import json

import pytest

SHOP = """
import os
from shutil import rmtree
print("loading")

def add(a: int, b: int) -> int:
    print("adding")
    os.system("echo child")
    return a + b

def crash() -> None:
    raise KeyError("private")

def _hidden() -> None: ...
"""


def test_own_public_functions_are_granted_and_prints_go_to_stderr(cli):
    files = cli.write("shop.py", SHOP), cli.write("my-text.py", "async def hi() -> str: return 'hi'")
    code = "[Object.keys(shop), await shop.add({ a: 1, b: 2 }), await my_text.hi()]"
    done = cli("eval", code, "--functions", files[0], "--functions", files[1], "--json")
    assert json.loads(done.stdout)["value"] == [["add", "crash"], 3, "hi"]
    assert done.stderr == b"loading\nadding\nchild\n"


def test_a_host_error_is_shown_to_the_user_only(cli):
    done = cli("eval", "await shop.crash().catch(String)", "--functions", cli.write("shop.py", SHOP))
    assert done.returncode == 0 and b"private" not in done.stdout
    assert b"KeyError: 'private'" in done.stderr and b"at crash (" in done.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def (", b"SyntaxError"),
        ("\nimport absent_module", b"bad.py:2: failed to load: ModuleNotFoundError"),
        ("raise SystemExit(0)", b"SystemExit"),
        ("from os.path import join", b"no public function"),
    ],
)
def test_a_file_that_fails_to_load_is_bad_usage(cli, source, message):
    done = cli("eval", "1", "--functions", cli.write("bad.py", source))
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr and b"Traceback" not in done.stderr


@pytest.mark.parametrize("name", ["shop.py", "helper.py"])
def test_a_mount_cannot_change_the_file_or_its_imports(cli, name):
    code = f"require('fs').writeFileSync('/m/{name}', '')"
    done = cli("eval", code, "--functions", cli.write("lib/shop.py", SHOP), "--mount", "lib:/m:rw", "--json")
    assert json.loads(done.stdout)["error"]["code"] == "ERR_ACCESS_DENIED"


def test_check_knows_the_functions(cli):
    job = cli.write("job.ts", "await shop.add({ a: 1, b: 'two' });")
    done = cli("check", job, "--types", "--functions", cli.write("shop.py", SHOP))
    assert done.returncode == 1 and b"'string' is not assignable to type 'number" in done.stdout
