import shutil

import pytest
from conformance.corpus import CASES
from support.node import install_packages


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A copy of the cases that import packages, with the packages."""
    folder = shutil.copytree(CASES / "packages", tmp_path_factory.mktemp("npm") / "packages")
    install_packages(folder)
    return folder
