"""The pytest plugin behind `--isolation process|none`, which sets what a run gets if it does not choose.

Without the option, the defaults are the users': "none" for the library, and the worker for commands.
The product has no such switch, so its two defaults are patched, here and in each Python that a test starts.
"""

import functools
import importlib
import os
from typing import NamedTuple

import pytest
from support.site import sitecustomize

from secure_exec_cli import Sandbox
from secure_exec_cli.cli import head_start
from secure_exec_cli.isolation.in_process import backend_for

_SITE = os.path.dirname(sitecustomize.__file__)
_USERS_DEFAULTS = [
    (Sandbox, "_open_backend", Sandbox._open_backend),
    (head_start, "_DEFAULT", head_start._DEFAULT),
]


class Defaults(NamedTuple):
    library: str
    command: str


def pytest_addoption(parser):
    parser.addoption(
        "--isolation",
        choices=("process", "none"),
        help="The setting of every run that does not choose one, in the library and in commands.",
    )


def pytest_configure(config):
    config.addinivalue_line(
        "markers",
        "isolation(setting): this test makes sense under one setting, and gets it whatever --isolation says. "
        "With None, it gets the users' defaults.",
    )
    if config.getoption("dist", "no") != "no":  # xdist's workers must start with the users' defaults
        return
    patch = pytest.MonkeyPatch()  # for fixtures that outlive a test
    config.add_cleanup(patch.undo)
    _set_defaults(patch, config.getoption("isolation"))


@pytest.fixture(autouse=True)
def isolation(request):
    """The settings in force: `isolation.library` and `isolation.command` are each "process" or "none"."""
    setting = request.config.getoption("isolation")
    with pytest.MonkeyPatch.context() as patch:
        if marker := request.node.get_closest_marker("isolation"):
            (setting,) = marker.args
            _set_defaults(patch, setting)
        yield Defaults(library=setting or "none", command=setting or "process")


@functools.cache
def _backend_of(setting):
    return backend_for(sitecustomize.CHOICES[setting])


def library_backend():
    """For tests of what lies below `Sandbox`. It has the library's setting, and all of them share it."""
    return _backend_of(os.environ.get("TESTS_ISOLATION", "none"))


def python_path(*folders):
    """A `PYTHONPATH` of `folders` that keeps the setting in force."""
    return os.pathsep.join([*[_SITE] * ("TESTS_ISOLATION" in os.environ), *filter(None, map(str, folders))])


def _set_defaults(patch, setting):
    for owner, name, default in _USERS_DEFAULTS:
        patch.setattr(owner, name, default)  # so that it is put back, whatever is done to it below
    if setting is None:
        patch.delenv("TESTS_ISOLATION", raising=False)
        return
    for name, set_default in sitecustomize.PATCHES.items():
        set_default(importlib.import_module(name), setting)
    patch.setenv("TESTS_ISOLATION", setting)
    patch.setenv("PYTHONPATH", python_path(os.environ.get("PYTHONPATH", "")))
