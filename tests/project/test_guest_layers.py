"""The rules that `python -m builder lint` keeps on the guest's imports."""

import itertools
import json
import shutil
import subprocess

from builder import fetch
from builder.guest import GUEST

MAY_IMPORT = {
    "core": [],
    "node": ["core"],
    "web": ["core", "node"],
    "intl": ["core"],
    "analysis": ["core", "node"],
    "records": ["core", "node"],
    "typecheck": ["core"],
    "testing": ["core", "node"],
    "frameworks": [],
}


def refusals(folder, files):
    """The rule that each refused file breaks."""
    shutil.copy(GUEST / ".oxlintrc.json", folder)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    oxlint = fetch.npm_packages(with_dev_tools=True) / "oxlint/bin/oxlint"
    done = subprocess.run([fetch.node(), oxlint, "--format=json", "."], cwd=folder, capture_output=True)
    assert done.returncode == 1
    return {found["filename"]: found["code"] for found in json.loads(done.stdout)["diagnostics"]}


def test_a_layer_imports_only_those_below_it(tmp_path):
    pairs = list(itertools.permutations(MAY_IMPORT, 2))
    files = {f"{user}/deep/{used}.ts": f'import "../../{used}/a.ts";' for user, used in pairs}
    assert refusals(tmp_path, files) == {
        f"{user}/deep/{used}.ts": "eslint(no-restricted-imports)"
        for user, used in pairs
        if used not in MAY_IMPORT[user]
    }


def test_a_cycle_is_refused_even_if_it_is_only_of_types(tmp_path):
    files = {
        "node/a.ts": 'import type { B } from "./b.ts"; export const a: B = 1;',
        "node/b.ts": 'import { a } from "./a.ts"; export type B = number; export const b = a;',
    }
    assert refusals(tmp_path, files) == dict.fromkeys(files, "import(no-cycle)")


def test_every_folder_of_the_guest_is_a_layer():
    folders = {path.name for path in GUEST.iterdir() if path.is_dir()} - {"generated", "node_modules"}
    assert folders <= MAY_IMPORT.keys()
