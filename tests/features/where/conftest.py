import pytest

from secure_exec_cli.runtime import supervisor


@pytest.fixture(autouse=True)
def patient_supervisor(monkeypatch):
    """On a busy machine, the result would otherwise leave before the guest's thread has had a turn."""
    monkeypatch.setattr(supervisor, "_GRACE_S", 30)
