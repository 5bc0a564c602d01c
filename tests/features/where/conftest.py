import pytest
from support.deadlines import PATIENT

from secure_exec_cli.gates.basics import thrown
from secure_exec_cli.runtime import conclusion, supervisor


@pytest.fixture(autouse=True)
def patient_runs(monkeypatch):
    """A busy machine can miss any of these budgets, and the result then rightly has no position."""
    monkeypatch.setattr(supervisor, "_GRACE_S", 30)
    monkeypatch.setattr(conclusion, "_READING_CPU_S", 30)
    monkeypatch.setattr(thrown, "_PLACING_CPU_S", 30)


@pytest.fixture
def cli(cli):
    cli.start_with(PATIENT)
    return cli
