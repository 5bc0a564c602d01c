"""What a snippet may do, as one frozen value."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Self, cast, get_args

from secure_exec_cli.arguments import check_items, check_path, check_text_path
from secure_exec_cli.errors import PolicyError
from secure_exec_cli.limits import PACKAGE_SOURCE_BYTES, Limits
from secure_exec_cli.wording import quote

if TYPE_CHECKING:  # each is imported only by a policy that grants it
    from secure_exec_cli.policy.commands import CommandFunction, McpServer
    from secure_exec_cli.policy.grants import Roots, Tool
    from secure_exec_cli.policy.load.draft import PolicyDraft
    from secure_exec_cli.policy.mounts import MountPolicy
    from secure_exec_cli.policy.network import NetworkPolicy
    from secure_exec_cli.policy.packages import PackagePolicy
    from secure_exec_cli.policy.secrets import Secrets

Isolation = Literal["process", "none"]
ISOLATIONS: tuple[Isolation, ...] = get_args(Isolation)


class RuntimeSettings(NamedTuple):
    """`[runtime]`. `None` leaves a choice to the command or the library."""

    isolation: Isolation | None = None


_DEFAULT_LIMITS = Limits()
_DEFAULT_RUNTIME = RuntimeSettings()


class Policy:
    """An immutable set of limits and grants. `Policy()` has the default limits and grants nothing."""

    _values: Mapping[str, Any]  # by section, leaving out the empty ones so that a run need not import them
    _files: tuple[str, ...]
    _allows_missing = False
    _missing: tuple[str, ...] = ()  # the errors that `allow_missing` held back

    def __init__(self) -> None:
        self.__dict__.update(_values={}, _files=())

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, allow_missing: bool = False) -> Self:
        """Read a TOML policy file and all that it extends. Raises `PolicyError`.

        With `allow_missing`, folders and files that it grants may be absent. If one is, the policy serves
        for review and dry runs, and a real run raises `PolicyError`.
        """
        return cls._of(cls()._draft(allow_missing).add_file(check_text_path("path", path)))

    @classmethod
    def from_dict(
        cls, mapping: Mapping[str, Any], *, base: str | os.PathLike[str] = ".", allow_missing: bool = False
    ) -> Self:
        """Read a policy shaped like the TOML file. Relative paths start at the folder `base`."""
        return cls._of(cls()._draft(allow_missing).add_mapping(mapping, "policy", check_path("base", base)))

    def with_overrides(
        self,
        *,
        timeout: str | None = None,
        memory: str | None = None,
        isolation: Isolation | None = None,
        allow_net: Iterable[str] = (),
        modules: Iterable[str] = (),
        packages: Iterable[str] = (),
        env: Iterable[str] = (),
        mount: Iterable[str] = (),
        protect: Iterable[str] = (),
    ) -> Self:
        """A copy with the command's flags applied, each spelled as on the command line.

        Limits and `isolation` are replaced, and grants are added. A `deny` rule still wins. `protect` names
        host paths that stay unwritable inside a writable mount, as the command's result file does.
        """
        draft = None
        for section, flag, given in (
            ("limits", "timeout", () if timeout is None else [timeout]),
            ("limits", "memory", () if memory is None else [memory]),
            ("network", "allow_net", allow_net),
            ("env", "env", env),
            ("mounts", "mount", mount),
            ("mounts", "protect", protect),
            ("modules", "modules", modules),
            ("packages", "packages", packages),
        ):
            is_one = isinstance(given, str | os.PathLike)
            for text in [given] if is_one else check_items(flag, "a list of strings", given):
                draft = draft or self._draft()
                draft.add_flag(section, flag, text)
        policy = self._of(draft) if draft else self
        return policy if isolation is None else policy._with_isolation(isolation)

    @property
    def limits(self) -> Limits:
        return self._values["limits"].limits if "limits" in self._values else _DEFAULT_LIMITS

    @property
    def _package_source(self) -> int | None:
        return self._values["limits"].package_source if "limits" in self._values else PACKAGE_SOURCE_BYTES

    @property
    def isolation(self) -> Isolation | None:
        """Whether the VM runs in a confined process. If unset, commands use one and the library does not."""
        return self._runtime.isolation

    @property
    def _runtime(self) -> RuntimeSettings:
        return cast(RuntimeSettings, self._values.get("runtime", _DEFAULT_RUNTIME))

    @property
    def network(self) -> "NetworkPolicy":
        return cast("NetworkPolicy", self._get("network"))

    @property
    def module_roots(self) -> "Roots":
        return self._entries("modules")

    @property
    def packages(self) -> dict[str, str]:
        """The npm packages that may be imported: each name, and the version, range or tag asked for."""
        return dict(self._packages.requested) if self._packages else {}

    @property
    def _packages(self) -> "PackagePolicy | None":
        return self._values.get("packages")

    @property
    def mounts(self) -> "MountPolicy":
        return cast("MountPolicy", self._get("mounts"))

    @property
    def secrets(self) -> "Secrets":
        """Where each secret comes from and may go. Only a run reads the values."""
        return self._entries("secrets")

    @property
    def functions(self) -> "tuple[CommandFunction, ...]":
        return self._entries("functions")

    @property
    def mcp(self) -> "tuple[McpServer, ...]":
        return self._entries("mcp")

    @property
    def tools(self) -> "tuple[Tool, ...]":
        return self._entries("tools")

    @property
    def files(self) -> tuple[str, ...]:
        """The absolute paths, with links resolved, of the policy file and then all that it extends."""
        return self._files

    def environment(self) -> dict[str, str]:
        """What a snippet that started now would see as `process.env`."""
        return self._environment_on(os.environ)

    def _environment_on(self, host: Mapping[str, str]) -> dict[str, str]:
        environment = {}
        for name, value in self._entries("env"):  # the last counts, but not one that the host lacks
            if value is not None:
                environment[name] = value
            elif name in host:
                environment[name] = os.fsencode(host[name]).decode(errors="replace")
        return environment | {secret.name: secret.placeholder for secret in self.secrets}

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("Policy is read-only; use with_overrides() to get a changed copy")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("Policy is read-only")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and (self._values, self._files) == (other._values, other._files)

    def __hash__(self) -> int:
        return hash((self.limits, self._files))

    def __repr__(self) -> str:
        # Only the origin: the values of [env] do not belong in a log.
        return f"<Policy from {', '.join(self._files)}>" if self._files else "<Policy>"

    def _with_limits(self, table: Mapping[str, Any]) -> Self:
        """A copy with one more `[limits]` table."""
        return self._of(self._draft().add_mapping({"limits": table}, "", os.curdir))

    def _with_isolation(self, isolation: Isolation) -> Self:
        """It needs no draft, so a run that is given only this flag imports nothing for it."""
        if isolation not in ISOLATIONS:
            given = quote(isolation) if isinstance(isolation, str) else type(isolation).__name__
            raise PolicyError(f"--isolation: expected {' or '.join(map(quote, ISOLATIONS))}, got {given}")
        return self._with_values(runtime=self._runtime._replace(isolation=isolation))

    def _granting(self, grant: Mapping[str, Any]) -> Self:
        """A copy with the grant of an `AccessQuestion`, read as a file's would be."""
        return self._of(self._draft().add_grant(grant))

    def _with_values(self, **values: object) -> Self:
        """A copy with the values of some sections replaced, unchecked."""
        policy = type(self)()
        policy.__dict__.update(self.__dict__, _values={**self._values, **values})
        return policy

    @classmethod
    def _load_as(cls, path: str, place: str, *, shared: tuple[str, ...] = ()) -> Self:
        """Read a copy of a policy as if it were the file `place`. A file in `shared` is no copy."""
        draft = cls()._draft(allow_missing=True)
        draft.originals = shared
        return cls._of(draft.add_file(path, place=place))

    @classmethod
    def _of(cls, draft: "PolicyDraft") -> Self:
        policy = cls.__new__(cls)
        policy.__dict__.update(_values=draft.finish(), _files=draft.files)
        if draft.missing is not None:
            policy.__dict__.update(_allows_missing=True, _missing=tuple(draft.missing))
        return policy

    def _draft(self, allow_missing: bool = False) -> "PolicyDraft":
        # A run with no policy and no flags needs none.
        from secure_exec_cli.policy.load.draft import PolicyDraft

        missing = list(self._missing) if allow_missing or self._allows_missing else None
        return PolicyDraft(self._values, self._files, missing)

    def _get(self, section: str) -> Any:
        return self._values[section] if section in self._values else self._draft().value_of(section)

    def _entries(self, section: str) -> tuple[Any, ...]:
        return tuple(self._values.get(section, ()))
