"""An npm registry on loopback, and the environment of a user whose npm knows no other."""

import base64
import hashlib
import io
import json
import os
import tarfile
from urllib.parse import quote

from support.servers import Server


class Registry(Server):
    """With a `token`, it refuses every request that lacks it."""

    def __init__(self, token=None):
        super().__init__()
        self.token = token
        self.documents = {}
        self.archives = {}
        self.stalls = {}  # paths that are never answered, each with an event to set when it is asked for
        self.routes = _Everything(self._answer)

    def publish(self, spec, files=None, *, tag="latest", **fields):
        """By default the package exports its own `spec`. Publishing a version again replaces it."""
        name, _, version = spec.rpartition("@")
        manifest = {"name": name, "version": version, **fields}
        files = {
            "index.js": f"module.exports = {spec!r}",
            **(files or {}),
            "package.json": json.dumps(manifest),
        }
        path = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        self.archives[path] = archive = _archive(files)
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(archive).digest()).decode()
        document = self.documents.setdefault(
            "/" + quote(name, safe="@").replace("%2F", "%2f"), {"name": name, "dist-tags": {}, "versions": {}}
        )
        document["dist-tags"][tag] = version
        document["versions"][version] = manifest | {
            "dist": {"tarball": self.url + path, "integrity": integrity}
        }
        return path

    def _answer(self, handler):
        if self.token and (given := handler.headers.get("Authorization")) != f"Bearer {self.token}":
            handler.reply(json.dumps({"error": f"{given} is wrong"}).encode(), 403)
        elif handler.path in self.stalls:
            self.stalls[handler.path].set()
            handler.wait_for_hangup()
        elif handler.path in self.archives:
            handler.reply(self.archives[handler.path])
        elif document := self.documents.get(handler.path):
            handler.reply(json.dumps(document).encode(), headers=[("Content-Type", "application/json")])
        else:
            handler.reply(b'{"error": "Not found"}', 404)


def user_of(registry, folder, environment=os.environ):
    """Their HOME, cache and PATH are new and in `folder`. So the only npm is that of the [npm] extra."""
    for name in ("home", "bin"):
        (folder / name).mkdir(parents=True)
    (folder / "home/.npmrc").write_text(f"registry={registry.url}/\n")
    kept = {
        name: value
        for name, value in environment.items()
        if not name.lower().startswith(("npm_", "node_")) and not name.lower().endswith("_proxy")
    }
    own = {"HOME": "home", "PATH": "bin", "XDG_CACHE_HOME": "cache"}
    return kept | {name: str(folder / place) for name, place in own.items()}


def become(user, monkeypatch):
    """Give this process the environment of `user_of`."""
    for name in os.environ.keys() - user.keys():
        monkeypatch.delenv(name)
    for name in ("HOME", "PATH", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, user[name])


class _Everything:
    def __init__(self, route):
        self.get = lambda path, default: route


def _archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(data := text.encode())
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()
