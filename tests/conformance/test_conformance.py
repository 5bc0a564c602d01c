import json
from pathlib import Path

import pytest
import tomli
from conformance.corpus import CASES, cases_in

EXIT_CODES = {"succeeded": 0, "failed": 1, "timed_out": 124, "limit_exceeded": 137}

EVERYDAY = {
    case.name: case
    for folder in (
        "crypto",
        "everyday",
        "files",
        "intl-numbers",
        "intl-text",
        "language",
        "system",
        "tasks",
        "web",
    )
    for case in cases_in(folder)
}
PACKAGES = {case.name: case for case in cases_in("packages")}
LIMITS = {f"limits/{case['name']}": case for case in json.loads((CASES / "limits/cases.json").read_bytes())}
KNOWN_FAILURES = {
    f"{folder}/{name}": reason
    for folder, reasons in tomli.loads(Path(__file__).with_name("known_failures.toml").read_text()).items()
    for name, reason in reasons.items()
}


def expecting_known_failures(names):
    for name in names:
        reason = KNOWN_FAILURES.get(name, "")
        mark = pytest.mark.xfail(bool(reason), reason=reason, strict=True, raises=AssertionError)
        yield pytest.param(name, marks=mark)


@pytest.mark.parametrize("name", list(expecting_known_failures(EVERYDAY)))
def test_behaves_as_node_does(name, cli):
    case = EVERYDAY[name]
    check_behaviour(cli("run", case.path, input=case.stdin), case.recorded())


@pytest.mark.parametrize("name", list(expecting_known_failures(PACKAGES)))
def test_packages_behave_as_on_node(name, cli, installed):
    case = PACKAGES[name]
    done = cli("run", installed / case.path.name, "--modules", installed, input=case.stdin)
    check_behaviour(done, case.recorded())


def check_behaviour(done, node):
    assert done.returncode == node.exit_code, done.stderr.decode(errors="replace")
    assert exact_text(done.stdout) == exact_text(node.stdout)


@pytest.mark.parametrize("name", list(expecting_known_failures(LIMITS)))
def test_has_the_right_outcome(name, cli):
    case = LIMITS[name]
    done = cli("run", CASES / "limits" / case["file"], "--json", *case["flags"])
    assert done.stdout, done.stderr.decode(errors="replace")
    result = json.loads(done.stdout, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))

    assert result["outcome"] in case["outcome"], f"{case['why']} Error: {result['error']}"
    assert done.returncode == result["exit_code"] == EXIT_CODES[result["outcome"]]
    if "code" in case:
        assert result["error"]["code"] == case["code"]
    for key in {"stdout", "value"} & case.keys():
        assert result.get(key) == case[key]
    assert case.get("error_contains", "") in json.dumps(result["error"])


def test_every_known_failure_is_a_case():
    assert KNOWN_FAILURES.keys() - EVERYDAY.keys() - PACKAGES.keys() - LIMITS.keys() == set()


def exact_text(output):
    """Text, for a readable diff, that still differs wherever the bytes do."""
    return output.decode(errors="surrogateescape")
