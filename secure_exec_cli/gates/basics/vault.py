"""The values of one run's secrets. They are read as it starts, and never enter the VM."""

import codecs
import contextlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.limits import format_size
from secure_exec_cli.ops.context import Capability, RunContext

if TYPE_CHECKING:  # it brings all the network rules, which an import does not need
    from secure_exec_cli.policy.secrets import Secret

MAX_VALUE_BYTES = 16 << 10

FileTest = Callable[[os.stat_result], bool]


class Vault(Capability):
    """It has no values until `unlock`."""

    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._paths = [secret.from_file for secret in run.policy.secrets if secret.from_file]
        self._first_files = list(_statuses(self._paths))
        self._process_files = list(_statuses(["/proc/self"]))
        self.values: dict[str, str] = {}

    def unlock(self) -> None:
        """Raises `PolicyError` for a value that is missing or unusable."""
        self.values = {secret.name: read_secret(secret) for secret in self.run.policy.secrets}

    def is_revealed_by(self, status: os.stat_result) -> bool:
        """Whether an open file holds a secret, whatever name led to it."""
        # The host's environment and memory are files under /proc.
        if any(status.st_dev == folder.st_dev for folder in self._process_files):
            return True
        # Looked up again, since a secret's file may be replaced during the run.
        return any(os.path.samestat(status, file) for file in (*self._first_files, *_statuses(self._paths)))


class DryVault(Vault):
    def unlock(self) -> None:
        """It needs none. Those that there are serve live reads, and are hidden in answers."""
        self.values = readable_values(self.run.policy.secrets)


def secret_file_test(run: RunContext) -> FileTest | None:
    return run.get(Vault).is_revealed_by if run.policy.secrets else None


def _statuses(paths: list[str]) -> Iterator[os.stat_result]:
    for path in paths:
        with contextlib.suppress(OSError):
            yield os.stat(path)


def readable_values(secrets: Iterable["Secret"]) -> dict[str, str]:
    values = {}
    for secret in secrets:
        with contextlib.suppress(PolicyError):
            values[secret.name] = read_secret(secret)
    return values


def read_secret(secret: "Secret") -> str:
    try:
        return _checked(_read_file(secret.from_file) if secret.from_file else _read_variable(secret))
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except ValueError as error:
        problem = str(error)
    source = f"file {secret.from_file}" if secret.from_file else f"variable {secret.from_env}"
    raise PolicyError(f"secrets.{secret.name}: the {source} {problem}")


def _read_variable(secret: "Secret") -> bytes:
    if secret.from_env is None or secret.from_env not in os.environ:
        raise ValueError("is not set. Set it, or try the snippet with --dry-run, which needs no secret.")
    return os.fsencode(os.environ[secret.from_env])


def _read_file(path: str) -> bytes:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise ValueError("is not a regular file")
    with open(path, "rb") as file:
        data = file.read(2 * MAX_VALUE_BYTES)
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n").removesuffix(b"\r")


def _checked(value: bytes) -> str:
    if not value:
        raise ValueError("is empty")
    if len(value) > MAX_VALUE_BYTES:
        raise ValueError(f"holds more than {format_size(MAX_VALUE_BYTES)}")
    # A server would trim or transcode these, and then its echo would not be recognised.
    if re.search(rb"[^\x20-\x7e]", value):
        raise ValueError("holds a line break, a control character or non-ASCII text, which a header cannot")
    if value != value.strip():
        raise ValueError("starts or ends with a space, which a header would lose")
    return value.decode()
