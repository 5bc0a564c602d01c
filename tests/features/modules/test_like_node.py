"""Small projects that run on the pinned Node too, which says what they must print."""

import subprocess
from pathlib import Path

import pytest
import tomli
from support.node import NODE

PROJECTS = tomli.loads(Path(__file__).with_name("projects.toml").read_text())


@pytest.mark.parametrize("name", PROJECTS)
def test_prints_what_node_prints(name, project):
    files = PROJECTS[name]
    result = project.run(files)
    node = subprocess.run(
        [NODE, next(iter(files))], cwd=project.folder, capture_output=True, text=True, env={}
    )
    assert (node.returncode, bool(node.stdout)) == (0, True), node.stderr
    assert result.error is None
    assert result.stdout == node.stdout.replace(str(project.folder.resolve()), "/workspace")
