import json

import pytest

from secure_exec_cli import Policy, execute


class Project:
    """A folder of source files, with room beside it for what must stay out of reach."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))

    def link(self, name, target):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)

    def policy(self, roots=(".",), **limits):
        return Policy.from_dict({"modules": {"roots": list(roots)}, "limits": limits}, base=self.folder)

    def run(self, files, roots=(".",), **limits):
        """Write `files`, and run the first."""
        self.write(files)
        return execute(self.folder / next(iter(files)), policy=self.policy(roots, **limits))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "host-project")
