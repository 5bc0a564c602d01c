"""Gives a Python that a test starts the test's own default for `isolation`. See tests/support/isolation.py.

It imports nothing that the program does not, since some tests count imports.
"""

import os
import sys
from _frozen_importlib_external import PathFinder

CHOICES = {"process": "available", "none": "none"}  # so that a system with no seccomp can run the tests


def set_library_default(sandbox, setting):
    sandbox.Sandbox._open_backend = lambda self, chosen: sandbox.backend_for(chosen or CHOICES[setting])


def set_command_default(head_start, setting):
    head_start._DEFAULT = CHOICES[setting]


PATCHES = {
    "secure_exec_cli.sandbox": set_library_default,
    "secure_exec_cli.cli.head_start": set_command_default,
}


class _PatchOnImport:
    def __init__(self, setting):
        self._setting = setting

    def find_spec(self, name, path=None, target=None):
        if name not in PATCHES or not (spec := PathFinder.find_spec(name, path)):
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module):
            execute(module)
            PATCHES[name](module, self._setting)

        spec.loader.exec_module = execute_and_patch
        return spec


if __name__ == "sitecustomize" and (_setting := os.environ.get("TESTS_ISOLATION")):
    sys.meta_path.insert(0, _PatchOnImport(_setting))
