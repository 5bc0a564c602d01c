"""Run a seeded sample of test262's synchronous language and built-in tests as global scripts.

With --compare, run them without the engine's fast paths too, and fail if any outcome differs.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from secure_exec_cli import Sandbox

PROJECT = Path(__file__).resolve().parents[2]
REQUIRED_PERCENT = 98
SKIPPED_FLAGS = {"async", "module", "CanBlockIsTrue"}
# Proposals that Node 24 lacks too, and what needs a second realm or thread.
SKIPPED_FEATURES = {
    "Temporal",
    "ShadowRealm",
    "decorators",
    "import-defer",
    "source-phase-imports",
    "tail-call-optimization",
    "cross-realm",
}

# An indirect eval is the one way that a snippet has to run global code.
DRIVER = """
globalThis.$262 = { global: globalThis, evalScript: eval, detachArrayBuffer: (buffer) => buffer.transfer() };
const describe = String;
try { (0, eval)(%s); return ""; }
catch (error) { return error.constructor.name + ": " + describe(error.message); }
"""


class Test(NamedTuple):
    path: Path
    source: str

    def listed(self, key):
        found = re.search(rf"^{key}:\s*(\[.*?\]|(?:\s+- \S+)+)", self.source, re.MULTILINE | re.DOTALL)
        return re.findall(r"\w[\w.-]*", found[1]) if found else []

    def is_runnable(self):
        return not (
            SKIPPED_FLAGS.intersection(self.listed("flags"))
            or SKIPPED_FEATURES.intersection(self.listed("features"))
            or "$262.agent" in self.source
        )

    def script(self, harness):
        flags = self.listed("flags")
        includes = [] if "raw" in flags else ["assert.js", "sta.js", *self.listed("includes")]
        prologue = '"use strict";\n' if "onlyStrict" in flags else ""
        return prologue + "".join(read(harness / name) + "\n" for name in includes) + self.source

    def outcome(self, sandbox, harness):
        """What it threw, or nothing."""
        result = sandbox.execute(DRIVER % json.dumps(self.script(harness)))
        return f"The run ended: {result.error.message}" if result.error else result.value

    def failure(self, outcome):
        negative = re.search(r"^negative:.*?type: (\w+)", self.source, re.MULTILINE | re.DOTALL)
        if negative:
            return "" if outcome.startswith(negative[1]) else f"expected {negative[1]}, got {outcome!r}"
        return outcome


def read(path):
    return path.read_bytes().decode()  # some tests are about their line endings


def sample(checkout, size, seed):
    paths = sorted(
        path for area in ("language", "built-ins") for path in (checkout / "test" / area).rglob("*.js")
    )
    random.Random(seed).shuffle(paths)
    tests = (Test(path, read(path)) for path in paths if "_FIXTURE" not in path.name)
    return list(islice(filter(Test.is_runnable, tests), size))


def outcomes_without_fast_paths(arguments):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "builder", "plain", folder], cwd=PROJECT, check=True)
        options = [f"--size={arguments.size}", f"--seed={arguments.seed}", "--json"]
        command = [sys.executable, __file__, arguments.checkout, *options]
        return json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": folder}))


def report_failures(tests, outcomes, checkout):
    passed = 0
    for test, outcome in zip(tests, outcomes, strict=True):
        failure = test.failure(outcome)
        passed += not failure
        if failure:
            print(f"{test.path.relative_to(checkout)}: {failure[:120]!a}")
    percent = 100 * passed / len(tests)
    print(f"{passed} of {len(tests)} passed ({percent:.1f}%)")
    return percent < REQUIRED_PERCENT


def report_differences(tests, outcomes, plain_outcomes, checkout):
    differences = [row for row in zip(tests, outcomes, plain_outcomes, strict=True) if row[1] != row[2]]
    for test, outcome, plain in differences:
        print(f"{test.path.relative_to(checkout)}: {outcome[:120]!a}, but without fast paths {plain[:120]!a}")
    print(f"The two builds agree on {len(tests) - len(differences)} of {len(tests)}")
    return bool(differences)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--size", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=262)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--compare", action="store_true", help="compare with the build without fast paths")
    mode.add_argument("--json", action="store_true", help="only print the list of outcomes")
    arguments = parser.parse_args()
    tests = sample(arguments.checkout, arguments.size, arguments.seed)
    if not tests:
        parser.error(f"{arguments.checkout} is not a checkout of test262")

    sandbox = Sandbox()
    outcomes = [test.outcome(sandbox, arguments.checkout / "harness") for test in tests]
    if arguments.json:
        print(json.dumps(outcomes))
        return False
    has_failed = report_failures(tests, outcomes, arguments.checkout)
    if arguments.compare:
        plain_outcomes = outcomes_without_fast_paths(arguments)
        has_failed |= report_differences(tests, outcomes, plain_outcomes, arguments.checkout)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
