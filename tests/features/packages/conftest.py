import pytest
from support.registry import Registry, become, user_of


@pytest.fixture
def registry():
    server = Registry()
    yield server
    server.stop()


@pytest.fixture
def cli(cli, registry, tmp_path_factory):
    cli.user = tmp_path_factory.mktemp("user")
    cli.env = user_of(registry, cli.user, cli.env)
    cli.store = cli.user / "cache/secure-exec/packages"
    return cli


@pytest.fixture
def in_process(cli, monkeypatch):
    """`cli`, with its user's environment given to this process too."""
    become(cli.env, monkeypatch)
    return cli
