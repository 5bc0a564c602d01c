import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def host():
    """A host folder whose path is not a scratch folder of the guest, as all under /tmp is."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name).resolve()
        (folder / "a.txt").write_text("A")
        (folder / "b.txt").write_text("B")
        yield folder
