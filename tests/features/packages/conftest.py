import pytest
from support.node import NODE, NPM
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

    def put_npm_on_path(script):
        (cli.user / "bin/npm").write_text(f"#!/bin/sh\n{script}\n")
        (cli.user / "bin/npm").chmod(0o755)

    cli.put_npm_on_path = put_npm_on_path
    cli.real_npm = f'[ "$1" = --version ] && echo 11.0.0 || exec {NODE} {NPM} "$@"'  # spares a start of Node
    put_npm_on_path(cli.real_npm)
    return cli


@pytest.fixture
def in_process(cli, monkeypatch):
    """`cli`, with its user's environment given to this process too."""
    become(cli.env, monkeypatch)
    return cli
